"""Stored tables, handed to DuckDB as Arrow streams."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from stormgpu.rundir import tables
from stormgpu.rundir.segments import bytes_on_disk, index_batches, read_batches, read_indexed

# The views scan a table several times. One up to this size is decompressed only once.
_KEPT_BYTES = 256 << 20
# Events that take more than this on disk would not be kept.
_LARGE_EVENTS_BYTES = 8 << 20
_VECTOR_ROWS = 1024


def gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A run writes a few rows at a time, and DuckDB pays as much for those as for a full vector."""
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        if (rows := rows + batch.num_rows) >= _VECTOR_ROWS:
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
    sql: duckdb.DuckDBPyConnection, name: str, schema: pa.Schema, folders: dict[Path, float]
) -> dict[Path, int]:
    """`folders` hold segments, each with its clock's offset. Returns the rows in each."""
    if name == "_stored_events" and sum(map(bytes_on_disk, folders)) > _LARGE_EVENTS_BYTES:
        return _register_by_kind(sql, name, schema, folders)

    def read() -> Iterator[tuple[Path, pa.RecordBatch]]:
        for folder, offset_s in folders.items():
            yield from ((folder, tables.shifted(batch, offset_s)) for batch in read_batches(folder, schema))

    rows, kept, size = dict.fromkeys(folders, 0), [], 0
    for folder, batch in read():
        rows[folder] += batch.num_rows
        if (size := size + batch.nbytes) <= _KEPT_BYTES:
            kept.append(batch)
    kept = list(gathered(kept)) if size <= _KEPT_BYTES else []
    sql.register(name, _Stream(schema, lambda: kept or (batch for _, batch in read())))
    return rows


def _register_by_kind(
    sql: duckdb.DuckDBPyConnection, name: str, schema: pa.Schema, folders: dict[Path, float]
) -> dict[Path, int]:
    """A union in which each part has a constant kind, so that a scan for one kind decompresses no other."""
    indexes = {folder: list(index_batches(folder, schema, "kind")) for folder in folders}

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
