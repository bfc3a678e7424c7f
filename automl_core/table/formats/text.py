"""From a file's bytes to its text: compression and encoding."""

import codecs
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from automl_core.errors import InputError
from automl_core.table.formats.base import Request
from automl_core.table.layout import ROWS_TO_FIND_HEADER
from automl_core.table.limits import MAX_LINE_LENGTH, check_line_length

_SAMPLE_LENGTH = 2**17
_CELL_BREAK = re.compile(r'[,;\t\n"]')


class TextFile:
    def __init__(self, path: Path, request: Request) -> None:
        self.path = path
        self.encoding = _codec(request.encoding or self._detect_encoding(request))

    @contextmanager
    def open(self) -> Iterator[Text]:
        # Naming UTF-8 must not turn a byte-order mark into part of the first column's name.
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        try:
            with _decoded(self.path, encoding) as text:
                yield text
        except UnicodeError as error:
            raise InputError(
                f"{self.path} is not all {self.encoding} text. "
                "Name its encoding with --encoding, or save it as UTF-8."
            ) from error

    @cached_property
    def top(self) -> list[str]:
        """The lines among which the header is looked for."""
        with self.open() as text:
            return list(islice(text, ROWS_TO_FIND_HEADER))

    def _detect_encoding(self, request: Request) -> str:
        if (sample := self._telling_bytes()) is None:
            return "utf-8"
        import chardet

        guesses = chardet.detect_all(
            sample if b"\0" in sample else sample.replace(b"\n", b" "),
            ignore_threshold=True,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            prefer_superset=True,
            compat_names=False,
        )
        if guesses[0]["encoding"] is None:
            raise InputError(f"{self.path} is not a table. Save it as CSV, Excel or Parquet.")
        likeliest = [guess["encoding"] for guess in guesses if guess["encoding"]]
        return request.trained.encoding_of(sample, likeliest) if request.trained else likeliest[0]

    def _telling_bytes(self) -> bytes | None:
        """The distinct cells that are not ASCII, a line each, or None if there are none.

        A detector expects prose: digits, and a word on every row, lead it astray.
        """
        with _decoded(self.path, "latin-1") as text:  # A character for each byte.
            blocks = iter(lambda: text.block(_SAMPLE_LENGTH), "")
            first = next(blocks, "")
            if "\0" in first:  # UTF-16, or no text at all. Either way, cells cannot be cut out.
                with _unpacked(self.path) as file:
                    return file.read(_SAMPLE_LENGTH)
            # The first such cell may be far down the file.
            telling = next((each for each in chain([first], blocks) if not each.isascii()), "")
        cells = dict.fromkeys(cell for cell in _CELL_BREAK.split(telling) if not cell.isascii())
        return "\n".join(cells).encode("latin-1") or None


class Text:
    """Reads lines, and refuses one that is too long before it fills the memory."""

    def __init__(self, stream: TextIO, path: Path) -> None:
        self._stream, self._path = stream, path

    def __iter__(self) -> Iterator[str]:
        return iter(self.line, "")

    def line(self) -> str:
        line = self._stream.readline(MAX_LINE_LENGTH + 1)
        check_line_length(self._path, len(line))
        return line

    def block(self, size: int) -> str:
        """So many characters, and the rest of their last line."""
        return self._stream.read(size) + self.line()


def _codec(name: str) -> str:
    try:
        "".encode(name)  # Python also has codecs that are not for text, such as zlib.
        return codecs.lookup(name).name.replace("utf-8-sig", "utf-8").replace("ascii", "utf-8")
    except LookupError:
        raise InputError(
            f"There is no encoding {name!r}. Give one such as utf-8, cp1252 or gb18030."
        ) from None


@contextmanager
def _decoded(path: Path, encoding: str) -> Iterator[Text]:
    with _unpacked(path) as file:
        yield Text(io.TextIOWrapper(file, encoding=encoding), path)


@contextmanager
def _unpacked(path: Path) -> Iterator[Any]:
    from xopen import xopen

    with ExitStack() as stack:
        raw = io.FileIO(path)
        raw.name = None  # With no name to go by, xopen goes by the content.
        file = stack.enter_context(io.BufferedReader(raw))
        if file.peek().startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(file))
            names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
            if len(names) != 1:
                raise InputError(f"{path} holds {len(names)} files. Unpack it and name the table.")
            yield stack.enter_context(archive.open(names[0]))
        else:
            yield stack.enter_context(xopen(file, "rb", threads=0))
