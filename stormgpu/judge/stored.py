"""Stored tables, handed to DuckDB as Arrow streams."""

import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from stormgpu.rundir import tables
from stormgpu.rundir.segments import bytes_on_disk, index_batches, read_batches, read_indexed

# This much of a table is kept in memory, and the rest in a temporary file, compressed in large batches.
_PLAIN_BYTES = 32 << 20
_PACKED_ROWS = 8192
_PACKING = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", compression_level=1))
# Events that take more than this on disk are not kept.
_LARGE_EVENTS_BYTES = 8 << 20
_VECTOR_ROWS = 1024


def gathered(batches: Iterable[pa.RecordBatch], least_rows: int = _VECTOR_ROWS) -> Iterator[pa.RecordBatch]:
    """A run writes a few rows at a time, and DuckDB pays as much for those as for a full vector."""
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        if (rows := rows + batch.num_rows) >= least_rows:
            yield pa.concat_batches(held) if held[1:] else batch
            held, rows = [], 0
    if held:
        yield pa.concat_batches(held)


class _Stream:
    def __init__(self, schema: pa.Schema, batches: Callable[[], Iterable[pa.RecordBatch]]) -> None:
        self._schema, self._batches = schema, batches

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pa.RecordBatchReader.from_batches(self._schema, gathered(self._batches())).__arrow_c_stream__()


def register(
    sql: duckdb.DuckDBPyConnection, name: str, schema: pa.Schema, folders: dict[Path, float], damaged: set[Path]
) -> dict[Path, int]:
    """`folders` hold segments, each with its clock's offset. Returns the rows in each, and adds to `damaged`."""
    if name == "_stored_events" and sum(map(bytes_on_disk, folders)) > _LARGE_EVENTS_BYTES:
        return _register_by_kind(sql, name, schema, folders, damaged)

    rows = dict.fromkeys(folders, 0)

    def read() -> Iterator[pa.RecordBatch]:
        for folder, offset_s in folders.items():
            for batch in read_batches(folder, schema, damaged):
                rows[folder] += batch.num_rows
                yield tables.shifted(batch, offset_s)

    sql.register(name, _Stream(schema, _kept(schema, gathered(read(), _PACKED_ROWS))))
    return rows


def _kept(schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> Callable[[], Iterable[pa.RecordBatch]]:
    """The views scan a table several times, and the small batches of a run's files are slow to read."""
    plain, size = [], 0
    while size < _PLAIN_BYTES and (batch := next(batches, None)) is not None:
        plain.append(batch)
        size += batch.nbytes
    if size < _PLAIN_BYTES:
        return lambda: plain
    # The mapping outlives the file's name.
    with tempfile.NamedTemporaryFile(prefix="stormgpu-table-") as file:
        with pa.OSFile(file.name, "w") as sink, pa.ipc.new_stream(sink, schema, options=_PACKING) as writer:
            for batch in batches:
                writer.write_batch(batch)
        packed = pa.memory_map(file.name).read_buffer()
    return lambda: itertools.chain(plain, pa.ipc.open_stream(packed))


def _register_by_kind(
    sql: duckdb.DuckDBPyConnection, name: str, schema: pa.Schema, folders: dict[Path, float], damaged: set[Path]
) -> dict[Path, int]:
    """A union in which each part has a constant kind, so that a scan for one kind decompresses no other."""
    indexes = {folder: list(index_batches(folder, schema, "kind", damaged)) for folder in folders}

    def read(kind: str) -> Iterator[pa.RecordBatch]:
        for folder, index in indexes.items():
            for batch in read_indexed([each for each in index if kind in each.values], schema):
                yield tables.shifted(batch, folders[folder])

    kinds = sorted({kind for index in indexes.values() for each in index for kind in each.values}) or [""]
    parts = []
    for number, kind in enumerate(kinds):
        sql.register(f"{name}_{number}", _Stream(schema, partial(read, kind)))
        literal = duckdb.ConstantExpression(kind)
        parts.append(f"SELECT * REPLACE ({literal} AS kind) FROM {name}_{number} s WHERE s.kind || '' = {literal}")
    sql.execute(f"CREATE VIEW {name} AS {' UNION ALL '.join(parts)}")
    return {folder: sum(each.rows for each in index) for folder, index in indexes.items()}
