"""Reads a user's text file, however their editor or spreadsheet encoded it."""

import codecs
from pathlib import Path

from stormgpu.errors import InputError

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ARCHIVES = {b"PK\x03\x04": "a zip archive or an Excel workbook", b"\x1f\x8b": "gzip data", b"PAR1": "a Parquet file"}


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, with `\\n` line ends and no byte-order mark."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read it: {getattr(error, 'strerror', error)}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes >> 20} MiB")
    for magic, what in _ARCHIVES.items():
        if data.startswith(magic):
            raise InputError(f"{path}: this is {what}; unpack or export it as plain text")
    text = _decode(data)
    if text is None:
        raise InputError(f"{path}: not text in a known encoding; save it as UTF-8")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}:{line}: holds a NUL byte, so it is damaged or not UTF-8; save it as UTF-8 text")
    # Ctrl-Z ends files that DOS tools wrote.
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str | None:
    marked = [encoding for mark, encoding in _MARKS.items() if data.startswith(mark)]
    # Names and numbers are ASCII, so a wrong guess of the code page can garble only a description.
    for encoding in marked[:1] or ["utf-8", "cp1252"]:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return None
