"""Reads a user's text file, however their editor or spreadsheet encoded it."""

import codecs
import itertools
import re
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

from stormgpu.errors import InputError
from stormgpu.spec.limits import LINE_CHARACTERS, TRACE_ROWS

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
_CHUNK_BYTES = 1 << 20
_STRAY = re.compile("[\0\udc00-\udcff]")
_FENCE = re.compile(r"^```[\w-]* *$", re.MULTILINE)
_ARCHIVES = {b"PK\x03\x04": "a zip archive or an Excel workbook", b"\x1f\x8b": "gzip data", b"PAR1": "a Parquet file"}


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, with `\\n` line ends and no byte-order mark."""
    return "".join(TextFile(path, max_bytes).lines())


def unfenced(text: str) -> str:
    """Empties the lines that open and close a block of code in Markdown, which get copied with it."""
    return _FENCE.sub("", text) if "```" in text else text


def _encoding(sample: bytes) -> str | None:
    import chardet

    return chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS)["encoding"]


class TextFile:
    """A copy of a file or a pipe, to be read line by line as often as needed. A large one is not kept in memory."""

    def __init__(self, path: Path | str, max_bytes: int) -> None:
        self.path = str(path)
        self._copy = tempfile.SpooledTemporaryFile(_CHUNK_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._copy.close)
        try:
            with Path(path).open("rb") as file:
                while self._copy.tell() <= max_bytes and (chunk := file.read(_CHUNK_BYTES)):
                    self._copy.write(chunk)
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: cannot read it: {getattr(error, 'strerror', error)}") from None
        if self._copy.tell() > max_bytes:
            raise InputError(f"{path}: larger than the limit of {max_bytes >> 20} MiB")
        start = next(self._chunks(), b"")
        for magic, what in _ARCHIVES.items():
            if start.startswith(magic):
                raise InputError(f"{path}: this is {what}; unpack or export it as plain text")
        sample = next((chunk for chunk in self._chunks() if not chunk.isascii()), None)
        self.encoding = (sample and _encoding(sample)) or "utf-8"
        try:
            self.line_count = self._count_lines()
        except UnicodeError as error:
            raise InputError(f"{path}: damaged or cut short ({error}); save it as UTF-8 text") from None

    def lines(self) -> Iterator[str]:
        """Not split as by `splitlines`, which also splits at U+2028 inside a cell."""
        rest = ""
        for text in self._texts():
            *whole, rest = (rest + text).split("\n")
            yield from (f"{line}\n" for line in whole)
        # Ctrl-Z ends files that DOS tools wrote.
        if rest := rest.rstrip("\x1a"):
            yield rest

    def _count_lines(self) -> int:
        count = length = empty = 0
        for text in self._texts():
            length = len(text) - text.rfind("\n") - 1 + (0 if "\n" in text else length)
            if length > LINE_CHARACTERS:
                raise InputError(
                    f"{self.path}:{count + 1}: longer than the limit of {LINE_CHARACTERS >> 20} MiB a line"
                )
            if stray := _STRAY.search(text):
                line = count + text.count("\n", 0, stray.start()) + 1
                what = "a NUL byte" if stray[0] == "\0" else f"a byte that is not {self.encoding}"
                raise InputError(f"{self.path}:{line}: holds {what}, so it is damaged or mixed; save it as UTF-8 text")
            count, empty = count + text.count("\n"), empty + text.count("\n\n")
            if empty > TRACE_ROWS:
                raise InputError(f"{self.path}: more than the limit of {TRACE_ROWS:,} empty lines; remove them")
        return count

    def _chunks(self) -> Iterator[bytes]:
        for offset in itertools.count(0, _CHUNK_BYTES):
            self._copy.seek(offset)
            if not (chunk := self._copy.read(_CHUNK_BYTES)):
                return
            yield chunk

    def _texts(self) -> Iterator[str]:
        held = ""
        for number, text in enumerate(codecs.iterdecode(self._chunks(), self.encoding, "surrogateescape")):
            text = held + (text if number else text.lstrip("\ufeff"))
            # What a carriage return means depends on what follows it.
            held = text[len(body := text.removesuffix("\r").removesuffix("\r")) :]
            yield body.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        yield "\n" * len(held)
