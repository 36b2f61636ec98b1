"""The entries of `load`."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

from stormgpu.spec import limits, names
from stormgpu.spec import scalars as s
from stormgpu.spec.gpus import PARTITIONS, stand_for_gpus
from stormgpu.spec.language.classes import DEADLINE, TIME_LIMIT
from stormgpu.spec.language.distributions import distribution
from stormgpu.spec.language.manifests import TEMPLATE, Written
from stormgpu.spec.language.policies import ANSWERS
from stormgpu.spec.language.resources import RESOURCES
from stormgpu.spec.language.site import POD
from stormgpu.spec.problems import quote
from stormgpu.spec.shapes import Either, Fields, Key, MapOf, Mistakes, OneKey, Record, Scalar, Then
from stormgpu.spec.workload import (
    Burst,
    Bypass,
    Checkpoint,
    Constant,
    Fixed,
    Load,
    Lockstep,
    Poisson,
    Ramp,
    Spike,
    Topology,
)

_FLOW = s.at_least(s.RATE, 1 / 86_400, "1/d")


def _spike_rules(fields: Fields) -> Mistakes:
    if "every" in fields and fields["every"] < fields["for"]:
        yield "every", "must be at least `for`"
    if "every" not in fields and fields["base"] == 0:
        yield "base", "can be 0/s only with `every`: jobs left after a single spike would never arrive"


_WAVES = Record(
    Burst,
    {
        "size": Key(s.whole(1, limits.JOBS), "Jobs in each burst.", required=True),
        "every": Key(s.INTERVAL, "The time between bursts.", "every_s", required=True),
    },
)
_RAMP = Record(
    Ramp,
    {
        "from": Key(s.RATE, "The rate at the start.", "from_rate", required=True),
        "to": Key(_FLOW, "The rate at the end of the ramp, and after it.", "to_rate", required=True),
        "over": Key(s.INTERVAL, "How long the ramp takes.", "over_s", required=True),
    },
)
_SPIKE = Record(
    Spike,
    {
        "base": Key(s.RATE, "The rate outside the spike.", required=True),
        "peak": Key(_FLOW, "The rate in the spike.", required=True),
        "at": Key(s.DURATION, "When the spike begins, from the load's start.", "at_s", required=True),
        "for": Key(s.INTERVAL, "How long it lasts.", "for_s", required=True),
        "every": Key(s.INTERVAL, "Repeats the spike.", "every_s"),
    },
    _spike_rules,
)


def _plain_arrival(text: str) -> Burst | Lockstep:
    if text.lower() not in ("burst", "lockstep"):
        others = "{poisson: 25/s}, {constant: 10/s}, {ramp: ...} or {spike: ...}"
        raise ValueError(f"expected burst, lockstep, {others}, got {quote(text)}")
    return Burst() if text.lower() == "burst" else Lockstep()


_ARRIVAL = Either(
    scalar=Scalar("an arrival", _plain_arrival, {"enum": ["burst", "lockstep"]}),
    mapping=OneKey(
        "arrival",
        {
            "constant": Then(_FLOW, lambda rate, _: Constant(rate)),
            "poisson": Then(_FLOW, lambda rate, _: Poisson(rate)),
            "burst": _WAVES,
            "ramp": _RAMP,
            "spike": _SPIKE,
        },
    ),
)


_OF_TRACES = ("speedup", "limit", "from", "to", "sample", "columns", "time_format")
_OF_TEMPLATES = (
    "kind",
    "pods",
    "min_pods",
    "gpus",
    "cpu",
    "memory",
    "resources",
    "partition",
    "limits",
    "grace",
    "pod_retries",
)
_MEANINGS = {
    "at": "When the job was submitted.",
    "started": "When it started.",
    "ended": "When it ended.",
    "runtime": "How long it ran, if there is no `ended`.",
    "pods": "Its nodes or pods.",
    "gpus": "GPUs for each pod.",
    "total_gpus": "GPUs for the whole job.",
    "cpu": "Cores for each pod.",
    "total_cpu": "Cores for the whole job.",
    "memory": "Memory for each pod, with a unit.",
    "memory_mib": "Memory for each pod, in MiB.",
    "memory_gib": "Memory for each pod, in GiB.",
    "total_memory_gib": "Memory for the whole job, in GiB.",
    "tenant": "Its account or team.",
    "priority": "Its priority's name or number.",
    "model": "The GPU models that it may use.",
    "state": "How it ended: FAILED, TIMEOUT and their like fail.",
}


def _column_rules(fields: Fields) -> Mistakes:
    if not fields.keys() & {"gpus", "total_gpus"}:
        yield "", "needs `gpus`, for each pod, or `total_gpus`"
    for alike in ("gpus total_gpus", "cpu total_cpu", "runtime ended", "memory memory_mib memory_gib total_memory_gib"):
        if (given := [key for key in alike.split() if key in fields])[1:]:
            yield given[1], f"give either `{given[0]}` or `{given[1]}`, not both"
    if "ended" in fields and "started" not in fields:
        yield "ended", "needs `started`"
    if "started" in fields and not fields.keys() & {"ended", "runtime"}:
        yield "started", "needs `ended` or `runtime`"
    yield from one_meaning_each(fields)


def one_meaning_each(fields: Fields) -> Mistakes:
    headings = [re.sub(r"[\W_]", "", heading).lower() for heading in fields.values()]
    for key, heading in zip(fields, headings, strict=True):
        if headings.count(heading) > 1:
            yield key, "a column can have only one meaning"


_COLUMNS = Record(dict, {meaning: Key(s.TEXT, doc) for meaning, doc in _MEANINGS.items()}, _column_rules)
_LIMITS = Record(
    dict,
    {"cpu": Key(s.CPU, "Cores.", "cpu_limit_milli"), "memory": Key(s.MEMORY, "Memory.", "memory_limit_bytes")},
)
_CHECKPOINT = Record(
    Checkpoint,
    {
        "every": Key(s.INTERVAL, "It saves after each such stretch of work.", "every_s", required=True),
        "resume": Key(s.DURATION, "How long it takes to go on from a save.", "resume_s"),
    },
)


# The keys that a load shares with a service.
OWNER = {
    "tenant": Key(s.reference(names.TENANT), "One of `tenants`."),
    "class": Key(s.reference(names.CLASS), "One of `classes`, in place of a tenant.", "tenant"),
    "priority": Key(s.reference(names.PRIORITY), "One of `priorities`."),
    "model": Key(s.one_or_more(s.name(names.MODEL)), "The GPU models that it may run on.", "models"),
}


def owner_rules(fields: Fields) -> Mistakes:
    if "class" in fields and "tenant" in fields:
        yield "class", "a class is a tenant of its own; give either `class` or `tenant`"


class WrittenLoad(NamedTuple):
    load: Load
    # What its template's file holds beside the job.
    manifests: list[Written]


def _load(limits: Fields | None = None, template: Sequence[Written] = (), **fields: Any) -> WrittenLoad:
    implied: Fields = {"gpus": Fixed(0)} if "partition" in fields or stand_for_gpus(fields.get("resources", ())) else {}
    implied |= {"template": template[0].where, "manifest": template[0].body} if template else {}
    return WrittenLoad(Load(**implied | fields, **(limits or {})), list(template[1:]))


def _load_rules(fields: Fields) -> Mistakes:
    yield from owner_rules(fields)
    if "template" in fields:
        yield from ((key, "comes from the `template`; change it there") for key in _OF_TEMPLATES if key in fields)
        yield from ((key, "does not go with a `template`") for key in ("bypass", "pod") if key in fields)
    if isinstance(fields.get("arrival"), Lockstep):
        yield from ((key, "does not go with `lockstep`") for key in ("after", "after_each") if key in fields)
    for key, field in (("cpu", "cpu_limit_milli"), ("memory", "memory_limit_bytes")):
        if (most := fields.get("limits", {}).get(field)) is not None:
            if key not in fields and "trace" not in fields:
                yield "limits", f"needs the load's own `{key}`, which is what a pod requests"
            elif isinstance(request := fields.get(key), Fixed) and (request.value or 0) > most:
                yield "limits", f"its `{key}` must be at least the load's"
    if "trace" in fields:
        if "jobs" in fields:
            yield "jobs", "a trace brings its own jobs; use `limit` to take only the first ones"
    else:
        if "jobs" not in fields:
            yield "jobs", "give the number of `jobs`, or a `trace`"
        yield from ((key, "applies only with `trace`") for key in _OF_TRACES if key in fields)
    if fields.get("kind") == "Pod" and fields.get("pods", Fixed(1)) != Fixed(1):
        yield "pods", "a bare Pod is a single pod; use `kind: Job` for gangs"
    if fields.get("kind") == "Pod" and "pod_retries" in fields:
        yield "pod_retries", "nothing retries a bare Pod; use `kind: Job`"
    if "checkpoint" in fields:
        apart = (key for key in ("min_pods", "pod_retries") if key in fields)
        yield from (
            (key, "does not go with `checkpoint`, for which all of a job's pods work together") for key in apart
        )
    if "partition" in fields and "gpus" in fields:
        yield "gpus", "a pod claims either GPUs or a `partition`; keep one"
    if fields.get("bypass") == "scheduler" and "resources" in fields:
        yield "resources", "does not go with `bypass: scheduler`, which picks nodes by their GPUs"
    if "bypass" in fields:
        queued = ("priority", "min_pods", "topology", "admission", "time_limit", "trace")
        yield from ((key, "does not go with `bypass`") for key in queued if key in fields)
        if fields.get("pods", Fixed(1)) != Fixed(1):
            yield "pods", "a job with `bypass` is a single pod"
    if "min_pods" in fields and "trace" not in fields:
        pods = fields.get("pods", Fixed(1))
        if isinstance(pods, Fixed) and fields["min_pods"] > (pods.value or 0):
            yield "min_pods", "must be at most `pods`"


def _gpus(text: str) -> float:
    if not re.fullmatch(r"0?\.[0-9]*[1-9]0*", text):
        return int(_WHOLE_GPUS.parse(text))
    if round(float(text), 2) != float(text):
        raise ValueError(f"a share of a GPU has at most two decimals, such as 0.33, got {quote(text)}")
    return float(text)


_WHOLE_GPUS = s.whole(0, limits.GPUS_PER_POD)
_GPUS = Scalar("a number of GPUs", _gpus, {"type": "number", "minimum": 0, "maximum": limits.GPUS_PER_POD})
_LOADS = s.one_or_more(s.reference(names.LOAD))

LOAD = Record(
    _load,
    {
        "name": Key(s.name(names.LOAD), "Its jobs are called <name>-0, <name>-1 and so on.", required=True),
        "jobs": Key(s.whole(1, limits.JOBS), "How many jobs."),
        "trace": Key(
            s.PATH, "Jobs to replay: CSV, JSON Lines, sacct's output, SWF or a recording. Other keys override it."
        ),
        "speedup": Key(s.at_least(s.NUMBER, 0.001, "0.001"), "Divides the trace's arrival times and run times."),
        "limit": Key(s.whole(1, limits.TRACE_ROWS), "Takes only the trace's first jobs."),
        "columns": Key(_COLUMNS, "By meaning, the headings of a trace in a layout of its own."),
        "time_format": Key(s.TEXT, "How the trace writes dates, such as '%d/%m/%Y %H:%M', if they leave doubt."),
        "from": Key(s.TEXT, "Replays from this time. For a file, a duration counts from its first job.", "since"),
        "to": Key(s.TEXT, "Replays until this time.", "until"),
        "sample": Key(s.at_least(s.SHARE, 1e-6, "0.0001%"), "Takes a seeded share of a file's jobs."),
        "start": Key(s.DURATION, "When the load begins.", "start_s"),
        "arrival": Key(_ARRIVAL, "How its jobs arrive; by default all at once."),
        "kind": Key(s.word("kind", "Job", "Pod"), "Whether to submit Jobs or bare Pods."),
        "template": Key(TEMPLATE, "A file with one of your own jobs, which gives the kind, sizes and requests."),
        "after": Key(_LOADS, "Its jobs are submitted once all jobs of these loads have succeeded."),
        "after_each": Key(_LOADS, "Each job is submitted once the job of the same index in these loads has."),
        **OWNER,
        "pods": Key(distribution(s.whole(1, limits.PODS_PER_JOB), smooth=False), "Pods in each job."),
        "min_pods": Key(s.whole(1, limits.PODS_PER_JOB), "A job can run with as few pods as this."),
        "topology": Key(
            s.word("topology", *get_args(Topology)), "A job's pods share a rack or node, or a pod's GPUs a domain."
        ),
        "admission": Key(MapOf(s.reference(names.ADMISSION_CHECK), ANSWERS), "What admission checks answer its jobs."),
        "gpus": Key(distribution(_GPUS, parameter=_WHOLE_GPUS, smooth=False), "GPUs for each pod, or a share of one."),
        "partition": Key(s.word("MIG profile", *PARTITIONS), "On dra, each pod claims such a part of a GPU."),
        "cpu": Key(distribution(s.CPU), "Cores for each pod.", "cpu_milli"),
        "memory": Key(distribution(s.MEMORY), "Memory for each pod.", "memory_bytes"),
        "resources": Key(RESOURCES, "What else each pod asks for, such as {nvidia.com/mig-1g.10gb: 1}."),
        "limits": Key(_LIMITS, "Limits of CPU and memory, which decide a pod's QoS class."),
        "runtime": Key(distribution(s.LIFETIME, parameter=s.DURATION), "How long each job runs.", "runtime_s"),
        "checkpoint": Key(_CHECKPOINT, "A job that is interrupted loses only the work since its last save."),
        "failure_rate": Key(s.SHARE, "The share of jobs that end with an error."),
        "pod_retries": Key(s.whole(0, 100), "A pod that fails more often is given up, while its job's others go on."),
        "grace": Key(s.WHOLE_SECONDS, "The pods' termination grace period.", "grace_s"),
        "shutdown": Key(s.DURATION, "How long a pod takes to stop when told to.", "shutdown_s"),
        "time_limit": TIME_LIMIT,
        "deadline": DEADLINE,
        "bypass": Key(
            s.word("layer", *get_args(Bypass)), "Its jobs skip the queues, or name their nodes and skip all."
        ),
        "utilization": Key(s.SHARE, "How busy its GPUs are on simulated nodes; by default 90%."),
        "pod": Key(POD, "Replaces keys of the profile's `pod` for this load."),
    },
    _load_rules,
)
