"""A trace's jobs in time order, sorted on disk so that its length costs no memory."""

import heapq
import operator
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator

import msgspec

from stormgpu.spec.workload import Template

_RUN_JOBS = 20_000
_BLOCK_JOBS = 100
_ARRIVAL = operator.attrgetter("at_s")
_decode = msgspec.msgpack.Decoder(list[Template]).decode


class Spool:
    """Jobs that arrive together stay in the order in which they were given."""

    def __init__(self, jobs: Iterable[Template]) -> None:
        self._file: int | None = None
        # For each sorted run on disk, the size and offset of its blocks.
        self._runs: list[list[tuple[int, int]]] = []
        self._last: list[Template] = []
        for job in jobs:
            self._last.append(job)
            if len(self._last) == _RUN_JOBS:
                self._spill()
        self._last.sort(key=_ARRIVAL)

    def __iter__(self) -> Iterator[Template]:
        return iter(heapq.merge(*map(self._read, self._runs), self._last, key=_ARRIVAL))

    def _spill(self) -> None:
        if self._file is None:
            with tempfile.TemporaryFile() as nameless:
                self._file = os.dup(nameless.fileno())
            weakref.finalize(self, os.close, self._file)
        self._last.sort(key=_ARRIVAL)
        self._runs.append([])
        with open(self._file, "ab", closefd=False) as file:
            for start in range(0, len(self._last), _BLOCK_JOBS):
                offset = file.tell()
                size = file.write(msgspec.msgpack.encode(self._last[start : start + _BLOCK_JOBS]))
                self._runs[-1].append((size, offset))
        self._last = []

    def _read(self, blocks: list[tuple[int, int]]) -> Iterator[Template]:
        assert self._file is not None
        for block in blocks:
            yield from _decode(os.pread(self._file, *block))
