"""Commands that we suggest, written so that they run when pasted."""

import re
import shlex
import sys


def quoted(word: object) -> str:
    text = str(word)
    if sys.platform != "win32":
        return shlex.quote(text)
    # cmd.exe knows only double quotes, which a Windows path cannot contain.
    return text if re.fullmatch(r"[\w.:\\/-]+", text) else f'"{text}"'
