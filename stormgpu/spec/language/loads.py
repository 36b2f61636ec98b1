"""The entries of `load`."""

from typing import get_args

from stormgpu.spec import limits, names
from stormgpu.spec import scalars as s
from stormgpu.spec.language.distributions import distribution
from stormgpu.spec.language.policies import ANSWERS
from stormgpu.spec.language.site import LOADS_POD
from stormgpu.spec.problems import quote
from stormgpu.spec.shapes import Either, Fields, Key, MapOf, Mistakes, OneKey, Record, Scalar, Then
from stormgpu.spec.workload import Burst, Bypass, Constant, Fixed, Load, Lockstep, Poisson, Ramp, Spike, Topology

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


def _load_rules(fields: Fields) -> Mistakes:
    if "trace" in fields:
        if "jobs" in fields:
            yield "jobs", "a trace brings its own jobs; use `limit` to take only the first ones"
    else:
        if "jobs" not in fields:
            yield "jobs", "give the number of `jobs`, or a `trace`"
        yield from ((key, "applies only with `trace`") for key in ("speedup", "limit", "from", "to") if key in fields)
    if fields.get("kind") == "Pod" and fields.get("pods", Fixed(1)) != Fixed(1):
        yield "pods", "a bare Pod is a single pod; use `kind: Job` for gangs"
    if fields.get("kind") == "Pod" and "pod_retries" in fields:
        yield "pod_retries", "nothing retries a bare Pod; use `kind: Job`"
    if "bypass" in fields:
        queued = ("priority", "min_pods", "topology", "admission", "time_limit", "trace")
        yield from ((key, "does not go with `bypass`") for key in queued if key in fields)
        if fields.get("pods", Fixed(1)) != Fixed(1):
            yield "pods", "a job with `bypass` is a single pod"
    if "min_pods" in fields and "trace" not in fields:
        pods = fields.get("pods", Fixed(1))
        if isinstance(pods, Fixed) and fields["min_pods"] > (pods.value or 0):
            yield "min_pods", "must be at most `pods`"


LOAD = Record(
    Load,
    {
        "name": Key(s.name(names.LOAD), "Its jobs are called <name>-0, <name>-1 and so on.", required=True),
        "jobs": Key(s.whole(1, limits.JOBS), "How many jobs."),
        "trace": Key(
            s.PATH, "A CSV or JSON Lines file of jobs to replay, or a recording. Other keys override its columns."
        ),
        "speedup": Key(s.at_least(s.NUMBER, 0.001, "0.001"), "Divides the trace's arrival times and run times."),
        "limit": Key(s.whole(1, limits.TRACE_ROWS), "Takes only the trace's first jobs."),
        "from": Key(s.TEXT, "Replays a recording from this clock time.", "since"),
        "to": Key(s.TEXT, "Replays a recording until this clock time.", "until"),
        "start": Key(s.DURATION, "When the load begins.", "start_s"),
        "arrival": Key(_ARRIVAL, "How its jobs arrive; by default all at once."),
        "kind": Key(s.word("kind", "Job", "Pod"), "Whether to submit Jobs or bare Pods."),
        "tenant": Key(s.reference(names.TENANT), "One of `tenants`."),
        "priority": Key(s.reference(names.PRIORITY), "One of `priorities`."),
        "model": Key(s.one_or_more(s.name(names.MODEL)), "The GPU models its jobs may run on.", "models"),
        "pods": Key(distribution(s.whole(1, limits.PODS_PER_JOB), smooth=False), "Pods in each job."),
        "min_pods": Key(s.whole(1, limits.PODS_PER_JOB), "A job can run with as few pods as this."),
        "topology": Key(
            s.word("topology", *get_args(Topology)), "A job's pods share a rack or node, or a pod's GPUs a domain."
        ),
        "admission": Key(MapOf(s.reference(names.ADMISSION_CHECK), ANSWERS), "What admission checks answer its jobs."),
        "gpus": Key(distribution(s.whole(0, limits.GPUS_PER_POD), smooth=False), "GPUs for each pod."),
        "cpu": Key(distribution(s.CPU), "Cores for each pod.", "cpu_milli"),
        "memory": Key(distribution(s.MEMORY), "Memory for each pod.", "memory_bytes"),
        "runtime": Key(distribution(s.LIFETIME, parameter=s.DURATION), "How long each job runs.", "runtime_s"),
        "failure_rate": Key(s.SHARE, "The share of jobs that end with an error."),
        "pod_retries": Key(s.whole(0, 100), "A pod that fails more often is given up, while its job's others go on."),
        "grace": Key(s.WHOLE_SECONDS, "The pods' termination grace period.", "grace_s"),
        "shutdown": Key(s.DURATION, "How long a pod takes to stop when told to.", "shutdown_s"),
        "time_limit": Key(
            s.at_least(s.WHOLE_SECONDS, 1, "1s"), "A job is ended once it has run for this long.", "time_limit_s"
        ),
        "bypass": Key(
            s.word("layer", *get_args(Bypass)), "Its jobs skip Kueue or Volcano, or name their nodes and skip all."
        ),
        "utilization": Key(s.SHARE, "How busy its GPUs are on simulated nodes; by default 90%."),
        "pod": Key(LOADS_POD, "Replaces keys of the profile's `pod` for this load."),
    },
    _load_rules,
)
