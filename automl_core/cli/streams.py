"""Making the process safe to pipe, redirect and stop."""

import io
import signal
import sys
from typing import Any


class _LogFile(io.FileIO):
    """A search must still save its pipeline when `2>&1 | head` has stopped reading."""

    def write(self, content: Any) -> int:
        try:
            return super().write(content) or 0
        except OSError:
            return len(content)


def prepare_process() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack some of the users' text.
        sys.stdout.reconfigure(errors="backslashreplace")
    if isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty():
        log = _LogFile(sys.stderr.fileno(), "w", closefd=False)
        sys.stderr = io.TextIOWrapper(
            log, sys.stderr.encoding, "backslashreplace", write_through=True
        )
    # By default these end Python at once, which would leave half-written files behind.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
