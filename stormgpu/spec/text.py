"""Reads a user's text file, however their editor or spreadsheet encoded it."""

import codecs
import contextlib
import itertools
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

from stormgpu.errors import InputError

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CHUNK_BYTES = 1 << 20
_ARCHIVES = {b"PK\x03\x04": "a zip archive or an Excel workbook", b"\x1f\x8b": "gzip data", b"PAR1": "a Parquet file"}


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, with `\\n` line ends and no byte-order mark."""
    return "".join(TextFile(path, max_bytes).lines())


class TextFile:
    """A copy of a file or a pipe, to be read line by line as often as needed. A large one is not kept in memory."""

    def __init__(self, path: Path, max_bytes: int) -> None:
        self._copy = tempfile.SpooledTemporaryFile(_CHUNK_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._copy.close)
        try:
            with path.open("rb") as file:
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
        marked = [encoding for mark, encoding in _MARKS.items() if start.startswith(mark)]
        # Names and numbers are ASCII, so a wrong guess of the code page can garble only a description.
        for self._encoding in marked[:1] or ["utf-8", "cp1252"]:
            with contextlib.suppress(UnicodeDecodeError):
                self.line_count = self._count_lines(path)
                return
        raise InputError(f"{path}: not text in a known encoding; save it as UTF-8")

    def lines(self) -> Iterator[str]:
        """Not split as by `splitlines`, which also splits at U+2028 inside a cell."""
        rest = ""
        for text in self._texts():
            *whole, rest = (rest + text).split("\n")
            yield from (f"{line}\n" for line in whole)
        # Ctrl-Z ends files that DOS tools wrote.
        if rest := rest.rstrip("\x1a"):
            yield rest

    def _count_lines(self, path: Path) -> int:
        count = 0
        for text in self._texts():
            count += text.partition("\0")[0].count("\n")
            if "\0" in text:
                problem = "holds a NUL byte, so it is damaged or not UTF-8; save it as UTF-8 text"
                raise InputError(f"{path}:{count + 1}: {problem}")
        return count

    def _chunks(self) -> Iterator[bytes]:
        for offset in itertools.count(0, _CHUNK_BYTES):
            self._copy.seek(offset)
            if not (chunk := self._copy.read(_CHUNK_BYTES)):
                return
            yield chunk

    def _texts(self) -> Iterator[str]:
        held = ""
        for number, text in enumerate(codecs.iterdecode(self._chunks(), self._encoding)):
            text = held + (text if number else text.lstrip("\ufeff"))
            # What a carriage return means depends on what follows it.
            held = text[len(body := text.rstrip("\r")) :]
            yield body.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        yield "\n" * len(held)
