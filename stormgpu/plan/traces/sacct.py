"""Slurm's accounting, as `sacct -P` prints it."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

from stormgpu.plan.traces import cells
from stormgpu.plan.traces.history import ENDED, FRACTION, STARTED, STATE, Skipped
from stormgpu.plan.traces.table import TraceColumn, whole
from stormgpu.spec import limits, units
from stormgpu.spec.problems import quote

_ALLOCATED, _REQUESTED = ("alloc_tres", "alloctres"), ("req_tres", "reqtres")
# Before Slurm 20.11, these had the GPUs.
_ALLOCATED_GRES, _REQUESTED_GRES = ("alloc_gres", "allocgres"), ("req_gres", "reqgres")
LANDMARKS = (*_ALLOCATED, *_REQUESTED, *_ALLOCATED_GRES, *_REQUESTED_GRES)
_SHARES = ("shard", "mps")
JOB_NAMES = ("job_name", "jobname")
_IDS = ("job_id", "jobid", "job_idraw", "jobidraw")
_COMMAND = "sacct -a -D -P -o JobID,Account,QOS,State,Submit,Start,End,Elapsed,ReqTRES,AllocTRES"
# Slurm's own limit.
_MOST_TASKS = 4_000_001


def lacks(header: Collection[str]) -> str | None:
    """Without ids, steps could not be told from jobs."""
    if "start" in header and not {"end", "elapsed", "elapsed_raw", "elapsedraw"} & set(header):
        return f"with Start, sacct's output needs End or Elapsed; run `{_COMMAND}`"
    return None if set(_IDS) & set(header) else f"sacct's output needs a JobID column; run `{_COMMAND}`"


def _resources(text: str) -> dict[str, Any]:
    """What a job has in all. GPUs of a named type are the same ones as those without."""
    pairs = [part.strip().partition("=") for part in text.split(",")]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError(f"expected resources such as cpu=4,gres/gpu=1, got {quote(text)}")
    given = {name.lower(): value for name, _, value in pairs}
    typed = {name[9:]: cells.amount(value, 10**7) for name, value in given.items() if name.startswith("gres/gpu:")}
    memory = re.fullmatch(r"([0-9.]+)([KMGTP]?)", given.get("mem", "0").upper())
    if not memory:
        raise ValueError(f"expected memory such as 64G, got {quote(given['mem'])}")
    return {
        "total_gpus": cells.amount(given["gres/gpu"], 10**7) if "gres/gpu" in given else sum(typed.values()),
        "types": tuple(typed),
        "shared": any(name.removeprefix("gres/").partition(":")[0] in _SHARES for name in given),
        "total_cpu": cells.amount(given.get("cpu", "0"), 10**7) * 1000,
        "total_memory": cells.amount(memory[1], 10**20) * 1024 ** "_KMGTP".index(memory[2] or "M"),
        "pods": units.whole(given.get("node", "0"), 0, limits.PODS_PER_JOB),
    }


def _gres(text: str) -> dict[str, Any]:
    """Such as gpu:2, gpu:k80:4 or gpu, for one."""
    found: dict[str, Any] = {"gpus": 0, "types": (), "shared": False}
    for name, *rest in (each.strip().split(":") for each in re.sub(r"\([^()]*\)", "", text.lower()).split(",")):
        count = rest.pop() if rest and rest[-1].isdigit() else "1"
        if name.isdigit():
            raise ValueError(f"{quote(text)} names a resource by its number; run sacct where slurm.conf has GresTypes")
        if name == "gpu":
            found |= {"gpus": found["gpus"] + cells.amount(count, 10**7), "types": (*found["types"], *rest)}
        found["shared"] |= name in _SHARES
    return found


def _elapsed(text: str) -> float | None:
    """Slurm may leave out the hours, and writes INVALID where clocks disagreed."""
    return None if text.upper() == "INVALID" else cells.seconds(f"0:{text}" if text.count(":") == 1 else text)


def columns(own: dict[str, TraceColumn]) -> dict[str, TraceColumn]:
    """`own` are the columns of our own layout."""
    return {
        **dict.fromkeys(_IDS[:2], TraceColumn("id", str, numeric=False)),
        **dict.fromkeys(_IDS[2:], TraceColumn("raw_id", str, numeric=False)),
        **dict.fromkeys(_ALLOCATED, TraceColumn("allocated", _resources, numeric=False)),
        **dict.fromkeys(_REQUESTED, TraceColumn("requested", _resources, numeric=False)),
        **dict.fromkeys(_ALLOCATED_GRES, TraceColumn("allocated_gres", _gres, numeric=False)),
        **dict.fromkeys(_REQUESTED_GRES, TraceColumn("requested_gres", _gres, numeric=False)),
        **dict.fromkeys(["alloc_cpus", "alloccpus"], whole("cpus", 0, 10**7)),
        **dict.fromkeys(JOB_NAMES, own["name"]),
        **dict.fromkeys(["nnodes", "n_nodes"], whole("pods", 0, limits.PODS_PER_JOB)),
        **dict.fromkeys(["elapsed_raw", "elapsedraw"], TraceColumn("raw_elapsed", cells.seconds)),
        "elapsed": TraceColumn("elapsed", _elapsed),
        "submit": own["at"],
        "start": STARTED,
        "end": ENDED,
        "state": STATE,
        "account": own["tenant"],
        "qos": own["qos"],
    }


def _tasks(job_id: str) -> int:
    """The tasks of an array that have not begun share one row, such as 77_[3-9:2,20%4]."""
    if not (listed := re.search(r"_\[([0-9,:-]+)(%[0-9]+)?\]$", job_id)):
        if "[" in job_id:
            raise Skipped("list an array's tasks only in part; set SLURM_BITSTR_LEN=0 for sacct")
        return 1
    spans = re.findall(r"([0-9]{1,7})(?:-([0-9]{1,7}))?(?::([1-9][0-9]{0,6}))?", listed[1])
    return min(_MOST_TASKS, sum(len(range(int(a), int(b or a) + 1, int(step or 1))) for a, b, step in spans))


def _size(fields: dict[str, Any], tasks: int) -> dict[str, Any]:
    """Takes the row's resources out of `fields`. What was allocated counts before what was asked for."""
    allocated, requested, cpus = (fields.pop(key, None) for key in ("allocated", "requested", "cpus"))
    in_all, on_each = (fields.pop(key, None) for key in ("allocated_gres", "requested_gres"))
    if not (allocated or requested or cpus or in_all or on_each):
        if tasks > 1:
            raise Skipped("are waiting tasks of arrays, with neither AllocTRES nor ReqTRES", tasks, "jobs")
        raise Skipped("have neither AllocTRES nor ReqTRES")
    size = dict(allocated or requested or _resources(f"cpu={cpus or 0}"))
    size["pods"] = size["pods"] or fields.get("pods") or 1
    if not size["total_gpus"] and (gres := in_all or on_each):
        size |= {"total_gpus": gres["gpus"] * (1 if in_all else size["pods"]), "types": gres["types"]}
        size["shared"] |= gres["shared"]
    return size


def as_history(fields: dict[str, Any], tally: Counter[str]) -> int:
    """Turns a row into the fields of any other history, and returns how many jobs it stands for."""
    job_id = next(filter(None, [fields.pop(key, "") for key in ("id", "raw_id")]), "")
    if not job_id:
        raise ValueError("its JobID is missing")
    tasks = _tasks(job_id)
    if "." in job_id:
        raise Skipped("are steps of a job")
    allocated = bool(fields.keys() & {"allocated", "allocated_gres"} or fields.get("cpus"))
    fields |= _size(fields, tasks)
    if fields.pop("shared") and not fields["total_gpus"]:
        fields["total_gpus"] = fields["pods"]
        tally[FRACTION] += 1
    fields["origin"] = job_id
    for elapsed_s in [fields.pop(key, None) for key in ("elapsed", "raw_elapsed")]:
        if elapsed_s is not None:
            fields.setdefault("runtime_s", elapsed_s)
    if not allocated and not fields.get("runtime_s") and fields.get("started", 0) == fields.get("ended"):
        # Slurm gives a job that is cancelled in the queue that instant as its start.
        fields |= {"started": None, "runtime_s": 0.0}
    return tasks
