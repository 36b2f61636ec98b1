"""What simulated nodes report of their GPUs, as samples."""

import pyarrow as pa

from stormgpu.capture.writer import CaptureWriter
from stormgpu.rundir import tables
from stormgpu.sim.protocol import MEMORY_BYTES, Readings


def store(readings: Readings, writer: CaptureWriter) -> None:
    """Only what follows from the profile is given. Power, temperature and the rest stay NULL."""
    rows = [
        {
            "t_s": writer.at(readings.monotonic),
            "node": each.node,
            "gpu_uuid": each.uuid,
            "gpu_index": each.index,
            "source": "simulated",
            "utilization": each.utilization,
            "memory_used_bytes": None if each.utilization is None else int(each.utilization / 100 * MEMORY_BYTES),
            "memory_total_bytes": MEMORY_BYTES,
            "steady": readings.steady_s,
            "processes": [{"pod_uid": each.pod_uid}] if each.pod_uid else [],
        }
        for each in readings.gpus
    ]
    writer.tables["gpu_samples"].append_batch(pa.RecordBatch.from_pylist(rows, tables.CAPTURE["gpu_samples"]))
