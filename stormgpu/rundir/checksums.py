"""Beside each segment, a file with the end and the CRC-32 of each batch. Formats 1 and 2 have none."""

import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from stormgpu.errors import InputError
from stormgpu.spec.limits import COLUMN_BYTES, RECORD_BYTES

_ENTRY = struct.Struct("<QI")
# In a batch, each compressed column states its size, and Arrow believes it.
_ZSTD_FRAME = re.compile(rb"\x28\xb5\x2f\xfd")
_CHUNK_BYTES = 4 << 20


class SummedFile:
    """A new segment."""

    closed = False

    def __init__(self, path: Path) -> None:
        self._file = path.open("xb")
        self._sums = path.with_suffix(".crc").open("xb", buffering=0)
        self._crc = self.size = 0

    def write(self, data: bytes) -> None:
        self.size += self._file.write(data)
        self._crc = zlib.crc32(data, self._crc)

    def end_batch(self) -> None:
        self._file.flush()
        self._sums.write(_ENTRY.pack(self.size, self._crc))
        self._crc = 0

    def close(self) -> None:
        with self._sums:
            self._file.close()


def damaged_stretches(segment: Path) -> dict[int, int]:
    """The end of each, by its start. Raises InputError if the segment would take too much memory.

    One that was only cut short has none: the manifest's counts tell whether rows are missing.
    """
    sums, damaged, start = segment.with_suffix(".crc"), dict[int, int](), 0
    stored = sums.read_bytes() if sums.is_file() and sums.stat().st_size <= RECORD_BYTES else b""
    entries = list(_ENTRY.iter_unpack(stored[: len(stored) - len(stored) % _ENTRY.size]))
    size = segment.stat().st_size
    if entries != sorted(entries):
        # The sums themselves are damaged, which is no reason to leave out a batch.
        damaged[size], entries = size + 1, []
    with segment.open("rb") as file:
        # A writer that is at work, or was killed, may have left a batch without its sum.
        for end, expected in [*(each for each in entries if each[0] <= size), (size, None)]:
            crc, oversized = _read(file, end - start)
            if expected not in (crc, None):
                damaged[start] = end
            elif oversized:
                raise _too_large(segment)
            start = end
    return damaged


def _read(file: BinaryIO, count: int) -> tuple[int, bool]:
    crc, oversized, before = 0, False, b""
    for chunk in _chunks(file, count):
        crc, seen = zlib.crc32(chunk, crc), before + chunk
        stated = (seen[max(0, each.start() - 8) : each.start()] for each in _ZSTD_FRAME.finditer(seen))
        # Compressed bytes can look like a frame by chance, but then hardly follow a size that memory could have.
        oversized |= any(len(each) == 8 and COLUMN_BYTES < int.from_bytes(each, "little") < 1 << 40 for each in stated)
        before = chunk[-11:]
    return crc, oversized


def _chunks(file: BinaryIO, count: int) -> Iterator[bytes]:
    while count > 0 and (chunk := file.read(min(count, _CHUNK_BYTES))):
        count -= len(chunk)
        yield chunk


def _too_large(segment: Path) -> InputError:
    return InputError(
        f"{segment} has a batch with more than the limit of {COLUMN_BYTES >> 20} MiB in one column",
        "stormgpu writes none so large. Remove the file to read the rest.",
    )
