"""A table on disk: a folder of numbered, zstd-compressed Arrow IPC streams.

Streams rather than IPC files, because a file is unreadable until its footer is written and a run can be killed.
"""

import contextlib
import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from stormgpu.errors import ToolError
from stormgpu.rundir.checksums import SummedFile, damaged_stretches
from stormgpu.rundir.tables import conformed

_BATCH_ROWS = 2048
_APART_ROWS = 16
_SEGMENT_BYTES = _BATCH_BYTES = 64 << 20
Row = tuple[Any, ...]
_OPTIONS = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", compression_level=1), use_threads=False)


class TableWriter:
    """Buffers rows, given as tuples in the schema's order. What `flush` has written survives the process."""

    def __init__(
        self, folder: Path, schema: pa.Schema, apart: str | None = None, redact: Callable[[Row], Row] = tuple
    ) -> None:
        """When many rows come at once, each value of the column `apart` gets a batch of its own."""
        self._apart = operator.itemgetter(schema.names.index(apart)) if apart else None
        self._folder = folder
        self._schema = schema
        self._redact = redact
        self._rows: list[tuple[Any, ...]] = []
        self._batches: list[pa.RecordBatch] = []
        self._segments = 0
        self._open: tuple[SummedFile, pa.ipc.RecordBatchStreamWriter] | None = None
        self._broken = False
        self.rows = 0

    def append(self, row: tuple[Any, ...]) -> None:
        self._rows.append(self._redact(row))
        if len(self._rows) >= _BATCH_ROWS:
            self.flush()

    def append_batch(self, batch: pa.RecordBatch) -> None:
        if batch.num_rows:
            self._batches.append(batch)

    def flush(self) -> None:
        rows, batches, self._rows, self._batches = self._rows, self._batches, [], []
        # Rows after a lost batch would hide the hole, so a table that failed once stays as it is.
        if not (rows or batches) or self._broken:
            return
        if self._apart and len(rows) >= _APART_ROWS:
            for _, alike in itertools.groupby(sorted(rows, key=self._apart), self._apart):
                self._write(list(alike), batches)
                batches = []
        else:
            self._write(rows, batches)

    def _write(self, rows: list[tuple[Any, ...]], batches: list[pa.RecordBatch]) -> None:
        if rows:
            columns = [pa.array(*pair) for pair in zip(zip(*rows, strict=True), self._schema.types, strict=True)]
            batches.append(pa.record_batch(columns, schema=self._schema))
        batch = pa.concat_batches(batches) if batches[1:] else batches[0]
        most_rows = max(1, batch.num_rows * _BATCH_BYTES // max(batch.nbytes, 1))
        try:
            file, stream = self._open or self._start_segment()
            for start in range(0, batch.num_rows, most_rows):
                stream.write_batch(batch.slice(start, most_rows))
                file.end_batch()
            if file.size >= _SEGMENT_BYTES:
                self._end_segment()
        except OSError as error:
            raise self._failure(error) from error
        self.rows += batch.num_rows

    def close(self) -> None:
        try:
            self.flush()
        finally:
            try:
                self._end_segment()
            except OSError as error:
                if not self._broken:
                    raise self._failure(error) from error

    def _start_segment(self) -> tuple[SummedFile, pa.ipc.RecordBatchStreamWriter]:
        self._folder.mkdir(parents=True, exist_ok=True)
        file = SummedFile(self._folder / f"{self._segments:06}.arrows")
        self._segments += 1
        self._open = file, pa.ipc.new_stream(file, self._schema, options=_OPTIONS)
        return self._open

    def _end_segment(self) -> None:
        if self._open:
            (file, stream), self._open = self._open, None
            with contextlib.closing(file):
                if not self._broken:
                    stream.close()
                    file.end_batch()

    def _failure(self, error: OSError) -> ToolError:
        self._broken = True
        return ToolError(
            f"cannot write {self._folder}: {error.strerror or error}", "Free some space, or choose another --out."
        )


def _intact(
    folder: Path, damaged: set[Path] | None, options: pa.ipc.IpcReadOptions | None = None
) -> Iterator[tuple[Path, int, pa.RecordBatch]]:
    """Each whole batch, with its place. A segment that was cut short gives what it has."""
    for path in sorted(filter(Path.is_file, folder.glob("*.arrows"))):
        with contextlib.suppress(pa.ArrowException, OSError, StopIteration), pa.OSFile(str(path)) as file:
            if (stretches := damaged_stretches(path)) and damaged is not None:
                damaged.add(folder)
            # The first holds the schema.
            if 0 in stretches:
                continue
            stream = pa.ipc.open_stream(file, options=options)
            while True:
                while (offset := file.tell()) in stretches:
                    file.seek(stretches.pop(offset))
                yield path, offset, stream.read_next_batch()


def read_batches(folder: Path, schema: pa.Schema, damaged: set[Path] | None = None) -> Iterator[pa.RecordBatch]:
    """Adds `folder` to `damaged` if a batch does not match its checksum."""
    for _, _, batch in _intact(folder, damaged):
        if batch.schema.names == schema.names[: batch.num_columns]:
            with contextlib.suppress(pa.ArrowException):
                yield conformed(batch, schema)


def bytes_on_disk(folder: Path) -> int:
    """A recorder may be removing the folder meanwhile."""
    size = 0
    for path in folder.glob("*.arrows"):
        with contextlib.suppress(OSError):
            size += path.stat().st_size
    return size


class Indexed(NamedTuple):
    """Where a batch lies, and the values that it has in one column."""

    path: Path
    offset: int
    rows: int
    values: frozenset[str]


def index_batches(folder: Path, schema: pa.Schema, column: str, damaged: set[Path]) -> Iterator[Indexed]:
    """Of the batches that `read_batches` gives, decompressing no other column."""
    options = pa.ipc.IpcReadOptions(included_fields=[schema.names.index(column)], use_threads=False)
    for path, offset, batch in _intact(folder, damaged, options):
        if batch.schema.names == [column]:
            yield Indexed(path, offset, batch.num_rows, frozenset(batch[0].unique().to_pylist()))


def read_indexed(index: Sequence[Indexed], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Raises if one is damaged, since its rows have been counted."""
    for path, places in itertools.groupby(index, lambda each: each.path):
        with pa.OSFile(str(path)) as file:
            stored = pa.ipc.read_schema(pa.ipc.read_message(file))
            for place in places:
                file.seek(place.offset)
                yield conformed(pa.ipc.read_record_batch(pa.ipc.read_message(file), stored), schema)
