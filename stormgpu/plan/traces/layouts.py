"""Which layout a file of jobs has, and what its columns mean."""

import functools
import re
from collections.abc import Collection

from stormgpu.errors import InputError
from stormgpu.plan.traces import cells, history, sacct, swf
from stormgpu.plan.traces.naming import Renamer
from stormgpu.plan.traces.rows import Rows, column_name
from stormgpu.plan.traces.table import SIZE_COLUMNS, Table, TraceColumn, require, whole
from stormgpu.spec import limits, units
from stormgpu.spec.text import TextFile
from stormgpu.spec.workload import Load

_NO_HEADER = ". For other headings give the load `columns`, or init --column; from Slurm use `sacct -P` with AllocTRES"
_GPUS = ("gpus", "num_gpu", "num_gpus", "n_gpus", "ngpus", "gpu_count")
# Read only where the file has no column of ours for the same thing. The first that is there counts.
_SYNONYMS = {
    "at": ("submitted", "submitted_at", "submitted_time", "submission_time", "submit", "arrival", "arrival_time"),
    "runtime": ("run_time", "elapsed", "elapsed_time", "walltime", "wall_time"),
}


def _columns(tenants: Renamer, priorities: Renamer) -> dict[str, TraceColumn]:
    def priority(text: str) -> str:
        if not re.fullmatch(r"[-+]?[0-9][0-9.,]*", text):
            return priorities(text)
        return str(units.whole(text, -(10**9), 10**9)).replace("-", "minus-")

    def plan_output(_: str) -> None:
        raise ValueError("this is the output of `plan --json`, where `gpus` is for a whole job; a trace's is per pod")

    return {
        **dict.fromkeys(["at", "submit_time", "creation_time"], TraceColumn("at", cells.moment, dated=True)),
        "at_s": TraceColumn("at", cells.moment),
        **dict.fromkeys(["runtime", "runtime_s", "duration", "duration_s"], TraceColumn("runtime_s", cells.lifetime)),
        **dict.fromkeys(_GPUS[:2], TraceColumn("gpus", functools.partial(cells.amount, high=limits.GPUS_PER_POD))),
        **SIZE_COLUMNS,
        "pods": whole("pods", 1, limits.PODS_PER_JOB),
        "tenant": TraceColumn("tenant", tenants, numeric=False),
        **dict.fromkeys(["priority", "qos"], TraceColumn("priority", priority, numeric=False)),
        **dict.fromkeys(["model", "gpu_spec"], TraceColumn("models", cells.models, numeric=False)),
        "fails": TraceColumn("fails", cells.flag, numeric=False),
        "name": TraceColumn("name", str, numeric=False),
        "op": TraceColumn("op", plan_output, numeric=False),
        "gpu_milli": whole("gpu_milli", 0, 1000),
        "pod_phase": TraceColumn("fails", lambda phase: phase.lower() == "failed", numeric=False),
        "scheduled_time": TraceColumn("scheduled", cells.moment, dated=True),
        "deletion_time": TraceColumn("deleted", cells.moment, dated=True),
    }


def _with_synonyms(own: dict[str, TraceColumn], header: Collection[str]) -> dict[str, TraceColumn]:
    given = {own[name].field for name in header if name in own}
    given |= {"runtime_s"} if "deleted" in given else set()
    found = dict(own)
    for meaning, synonyms in (_SYNONYMS | {"gpus": _GPUS}).items():
        if own[meaning].field not in given and (name := next((each for each in synonyms if each in header), None)):
            found[name] = own[meaning]
    return found


def _unused(load: Load) -> set[str]:
    """Fields that the load overrides, so that a bad column can be worked around without editing the file."""
    overridable = ("tenant", "priority", "models", "pods", "cpu_milli", "memory_bytes", "runtime_s")
    unused = {"name", *(field for field in overridable if getattr(load, field) is not None)}
    if any(meaning.startswith("total_") for meaning in load.columns):
        unused.discard("pods")
    if load.failure_rate is not None:
        unused |= {"fails", "state"}
    if load.runtime_s is not None:
        unused |= {"scheduled", "deleted", "elapsed", "raw_elapsed", *(["at"] if load.arrival is not None else [])}
    return unused


def _of_swf(load: Load) -> dict[str, str]:
    """Processors are CPUs, unless the load gives them another meaning."""
    taken = set(map(column_name, load.columns.values()))
    usual = {meaning: name for meaning, name in swf.MEANINGS.items() if name not in taken}
    if load.columns.keys() & {"gpus", "cpu"}:
        usual = {meaning: name for meaning, name in usual.items() if meaning not in ("pods", "total_cpu")}
    return usual | load.columns


def open_table(load: Load, path: str, tenants: Renamer, priorities: Renamer) -> tuple[Table, bool]:
    """And whether it is sacct's."""
    own, text = _columns(tenants, priorities), TextFile(path, limits.TRACE_BYTES)
    table = functools.partial(Table, unused=_unused(load), time_format=load.time_format)
    if mapping := _of_swf(load) if swf.is_swf(text.lines()) else load.columns:
        columns = history.mapped(mapping, own)
        rows = Rows(text, list(columns), ". Check the headings that `columns` or --column gives")
        if rows.delimiter:
            require(path, load.columns.values(), rows.header)
        return table(rows, columns, foreign=True), False
    rows = Rows(text, [*_GPUS, *sacct.LANDMARKS], _NO_HEADER)
    if set(_GPUS) & set(rows.header) or not set(sacct.LANDMARKS) & set(rows.header):
        return table(rows, _with_synonyms(own, rows.header)), False
    if problem := sacct.lacks(rows.header):
        raise InputError(f"{path}: {problem}")
    rows.unquoted = sacct.JOB_NAMES
    return table(rows, sacct.columns(own), foreign=True), True
