"""What dcgm-exporter publishes, as samples and events."""

import math
from typing import Any

from prometheus_client.parser import text_string_to_metric_families

Row = dict[str, Any]

_MIB = 1 << 20
# Each metric's column, and what to multiply it by.
_COLUMNS = {
    "DCGM_FI_DEV_GPU_UTIL": ("utilization", 1.0),
    "DCGM_FI_PROF_GR_ENGINE_ACTIVE": ("engine", 100.0),
    "DCGM_FI_DEV_MEM_COPY_UTIL": ("memory_utilization", 1.0),
    "DCGM_FI_DEV_FB_USED": ("memory_used_bytes", _MIB),
    "DCGM_FI_DEV_FB_FREE": ("free", _MIB),
    "DCGM_FI_DEV_FB_RESERVED": ("reserved", _MIB),
    "DCGM_FI_DEV_POWER_USAGE": ("power_w", 1.0),
    "DCGM_FI_DEV_GPU_TEMP": ("temperature_c", 1),
    "DCGM_FI_DEV_SM_CLOCK": ("sm_clock_mhz", 1),
    "DCGM_FI_DEV_MEM_CLOCK": ("memory_clock_mhz", 1),
    "DCGM_FI_DEV_CLOCK_THROTTLE_REASONS": ("throttle_mask", 1),
    "DCGM_FI_DEV_CLOCKS_EVENT_REASONS": ("throttle_mask", 1),
    "DCGM_FI_DEV_ECC_SBE_VOL_TOTAL": ("ecc_corrected", 1),
    "DCGM_FI_DEV_ECC_DBE_VOL_TOTAL": ("ecc_uncorrected", 1),
    "DCGM_FI_DEV_XID_ERRORS": ("xid", 1),
}
# DCGM's own words for "not available" are numbers from here up.
_BLANK = 0x7FFFFFF0


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 10 else None


class Exporter:
    """One endpoint. Its XID is a gauge of the last code, so only a change is news."""

    def __init__(self, node: str | None) -> None:
        self._node = node
        self._xids: dict[str, set[int]] = {}

    def read(self, text: str) -> tuple[list[Row], list[Row]]:
        """Raises ValueError for what is not dcgm-exporter's."""
        gpus: dict[str, Row] = {}
        # Without its comments, since the parser would rename whatever they call a counter.
        wanted = "\n".join(line for line in text.splitlines() if line.partition("{")[0] in _COLUMNS)
        for family in text_string_to_metric_families(wanted):
            for sample in family.samples:
                if (row := self._identity(sample.labels)) and math.isfinite(sample.value):
                    column, factor = _COLUMNS[sample.name]
                    value = type(factor)(sample.value * factor) if 0 <= sample.value < _BLANK else None
                    row = gpus.setdefault(row["gpu_uuid"], row)
                    row[column] = {value, *row.get(column, ())} if column == "xid" else value
        if not gpus:
            raise ValueError("it gives no DCGM_FI_DEV metric of any GPU")
        events = [event for row in gpus.values() for event in self._events(row, row.pop("xid", None))]
        for row in gpus.values():
            engine, free, reserved = (row.pop(key, None) for key in ("engine", "free", "reserved"))
            row["utilization"] = engine if row.get("utilization") is None else row["utilization"]
            if free is not None and row.get("memory_used_bytes") is not None:
                row["memory_total_bytes"] = row["memory_used_bytes"] + free + (reserved or 0)
        return list(gpus.values()), events

    def _identity(self, labels: dict[str, str]) -> Row | None:
        def label(name: str) -> str | None:
            """Prometheus renames those that clash with its own."""
            return labels.get(f"exported_{name}") or labels.get(name) or None

        if not (uuid := labels.get("UUID")):
            return None
        instance = _number(labels.get("GPU_I_ID"))
        return {
            "node": self._node or labels.get("Hostname") or labels.get("hostname"),
            "source": "dcgm",
            "gpu_uuid": uuid if instance is None else f"{uuid}/{instance}",
            "gpu_index": _number(labels.get("gpu")),
            "parent_uuid": None if instance is None else uuid,
            "mig_instance": instance,
            "namespace": label("namespace"),
            "pod": label("pod"),
        }

    def _events(self, row: Row, codes: set[int] | None) -> list[Row]:
        """Some versions publish the gauge only once there has been an XID, or once for each code."""
        before = self._xids.get(row["gpu_uuid"])
        self._xids[row["gpu_uuid"]] = now = set(filter(None, (before if codes is None else codes) or ()))
        about = {key: row[key] for key in ("node", "source", "gpu_uuid")}
        kind = "earlier-xid" if before is None else "xid"
        return [
            about | {"kind": kind, "code": code, "detail": f"XID {code}"} for code in sorted(now - (before or set()))
        ]
