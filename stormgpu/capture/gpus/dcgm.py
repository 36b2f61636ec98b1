"""What dcgm-exporter publishes, as samples and events."""

import math
from typing import Any

from prometheus_client.parser import text_string_to_metric_families

Row = dict[str, Any]

_MIB = 1 << 20
# By column, its metrics after DCGM_FI_ and what to multiply each by. The second names are those from 4.9.0 on.
_METRICS: dict[str, dict[str, float]] = {
    "utilization": {"DEV_GPU_UTIL": 1, "DEV_GPU_UTIL_RATIO": 100},
    "engine": {"PROF_GR_ENGINE_ACTIVE": 100, "PROF_GR_ENGINE_UTIL_RATIO": 100},
    "memory_utilization": {"DEV_MEM_COPY_UTIL": 1, "DEV_MEMORY_UTIL_RATIO": 100},
    "memory_used_bytes": {"DEV_FB_USED": _MIB, "DEV_FB_USED_BYTES": 1},
    "memory_total_bytes": {"DEV_FB_TOTAL": _MIB, "DEV_FB_CAPACITY_BYTES": 1},
    "free": {"DEV_FB_FREE": _MIB, "DEV_FB_FREE_BYTES": 1},
    "reserved": {"DEV_FB_RESERVED": _MIB, "DEV_FB_RESERVED_BYTES": 1},
    "power_w": {"DEV_POWER_USAGE": 1, "DEV_BOARD_POWER_WATTS": 1},
    "temperature_c": {"DEV_GPU_TEMP": 1, "DEV_GPU_TEMP_CELSIUS": 1},
    "sm_clock_mhz": {"DEV_SM_CLOCK": 1, "DEV_SM_CLOCK_HERTZ": 1e-6},
    "memory_clock_mhz": {"DEV_MEM_CLOCK": 1, "DEV_MEMORY_CLOCK_HERTZ": 1e-6},
    "throttle_mask": {"DEV_CLOCK_THROTTLE_REASONS": 1, "DEV_CLOCKS_EVENT_REASONS": 1},
    "ecc_corrected": {"DEV_ECC_SBE_VOL_TOTAL": 1},
    "ecc_uncorrected": {"DEV_ECC_DBE_VOL_TOTAL": 1},
    "remapped_rows": {"DEV_UNCORRECTABLE_REMAPPED_ROWS": 1, "DEV_ROW_REMAP_UNCORRECTABLE_TOTAL": 1},
    "remap_failed": {"DEV_ROW_REMAP_FAILURE": 1, "DEV_ROW_REMAP_FAILED": 1},
    "last_xid": {"DEV_XID_ERRORS": 1, "DEV_XID_ERROR": 1},
}
_COLUMNS = {f"DCGM_FI_{name}": (column, factor) for column, names in _METRICS.items() for name, factor in names.items()}
_PERCENTS = "utilization", "engine", "memory_utilization"
# DCGM's own words for "not available" are numbers from these up: one for small quantities, and one for large.
_BLANK, _LARGE_BLANK = 0x7FFFFFF0, 2.0**47


def _value(name: str, number: float) -> float | None:
    column, factor = _COLUMNS[name]
    if not 0 <= number < (_LARGE_BLANK if name.endswith(("_BYTES", "_HERTZ")) else _BLANK):
        return None
    if column in _PERCENTS:
        # The exporter adds up the shares of a pod's processes.
        return min(100.0, number * factor)
    return number if column == "power_w" else bool(number) if column == "remap_failed" else round(number * factor)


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
                    column, value = _COLUMNS[sample.name][0], _value(sample.name, sample.value)
                    row = gpus.setdefault(row["gpu_uuid"], row)
                    # A GPU that several pods share has a line for each.
                    row[column] = max((each for each in (value, row.get(column)) if each is not None), default=None)
                    if column == "last_xid":
                        row.setdefault("xids", set()).add(value)
        if not gpus:
            raise ValueError("it gives no DCGM_FI_DEV metric of any GPU")
        events = [event for row in gpus.values() for event in self._events(row, row.pop("xids", None))]
        for row in gpus.values():
            engine, free, reserved = (row.pop(key, None) for key in ("engine", "free", "reserved"))
            row["utilization"] = engine if row.get("utilization") is None else row["utilization"]
            if free is not None and row.get("memory_used_bytes") is not None:
                row.setdefault("memory_total_bytes", row["memory_used_bytes"] + free + (reserved or 0))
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
