"""How samples travel: a table's number, a length, and an Arrow IPC stream. An empty frame is a heartbeat."""

import struct
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from stormgpu.rundir import tables

TABLES = "gpu_samples", "gpu_events", "gaps"
# The kind that a gap in the samples has.
KIND = "GpuSample"

_HEAD = struct.Struct("!BI")
_MOST_BYTES = 16 << 20
HEARTBEAT = _HEAD.pack(0, 0)


def encode(table: str, rows: list[dict[str, Any]]) -> bytes:
    schema, sink = tables.CAPTURE[table], pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, schema) as stream:
        stream.write_batch(pa.RecordBatch.from_pylist(rows, schema))
    body: bytes = sink.getvalue().to_pybytes()
    return _HEAD.pack(TABLES.index(table), len(body)) + body


class Decoder:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[tuple[str, pa.RecordBatch]]:
        """Raises ValueError for what is no frame. A sender of another version may have more columns, or fewer."""
        self._buffer += data
        while len(self._buffer) >= _HEAD.size:
            number, length = _HEAD.unpack_from(self._buffer)
            if number >= len(TABLES) or length > _MOST_BYTES:
                raise ValueError("it does not send stormgpu's samples")
            if len(self._buffer) < (end := _HEAD.size + length):
                return
            body, self._buffer = bytes(self._buffer[_HEAD.size : end]), self._buffer[end:]
            try:
                batches = list(pa.ipc.open_stream(body)) if body else []
                for batch in batches:
                    batch.validate(full=True)
                batches = [tables.conformed(batch, tables.CAPTURE[TABLES[number]]) for batch in batches]
            except (pa.ArrowException, OSError) as error:
                raise ValueError(f"its samples are damaged: {error}") from error
            yield from ((TABLES[number], batch) for batch in batches)
