"""The cluster, speed-up and distributions that suit a trace."""

import heapq
import itertools
import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from stormgpu.plan.traces.jobs import numeric_priority
from stormgpu.spec import limits
from stormgpu.spec.workload import NodePool, Template, Trace

# What a lab on a laptop gets through in about two minutes.
_JOBS = 1000
_SECONDS = 90
# The control plane takes about 0.1 s for a job at any speed-up. That must stay a small part of a job's life.
_MOST_SPEEDUP = 600
_LEAST_MEDIAN_S = 3
# At that speed, the arrivals are cut off after this long.
_MOST_SECONDS = 300
# What is taken if it skips idle time.
_SKIPPING_JOBS = 2000
_SKIPPING_S = 7 * 86_400
_HIGH = {"high", "urgent", "interactive", "premium", "prod", "production", "ls", "guaranteed"}
_LOW = {"low", "scavenger", "preemptible", "spot", "standby", "be"}
_PRIORITIES = 100
_TENANTS = 8
_SIZES = 6
_LEAST_RUNTIME_S = 0.1


class Fitted(NamedTuple):
    # How many jobs it covers, and those of them that ran.
    taken: int
    jobs: list[Template]
    # How long after the first arrival the rest of the trace begins, if there is more.
    until_s: int | None
    speedup: float
    # Of the replay, if its jobs wait as they did.
    lasts_s: float
    peak_gpus: int
    pools: list[dict[str, Any]]
    priorities: dict[str, dict[str, Any]]


def fit(trace: Trace, *, skipping: bool) -> Fitted:
    """To its first jobs. They are sped up unless the lab is `skipping` idle time."""
    first = list(itertools.islice(trace, _JOBS))
    lengths = [job.runtime_s for job in first if job.runtime_s]
    fastest = max(1.0, min(_MOST_SPEEDUP, statistics.median(lengths or [math.inf]) / _LEAST_MEDIAN_S))
    most_jobs, most_s = (_SKIPPING_JOBS, _SKIPPING_S) if skipping else (_JOBS, fastest * _MOST_SECONDS)
    jobs: list[Template] = []
    until_s = None
    for job in trace:
        # Jobs of one second cannot be parted by a window.
        if (len(jobs) >= most_jobs or job.at_s > most_s) and math.floor(job.at_s) > jobs[-1].at_s:
            until_s = math.floor(job.at_s)
            break
        jobs.append(job)
    # One that never started may have asked for more than the site had.
    ran = [job for job in jobs if job.runtime_s != 0] or jobs
    span_s = max(job.at_s + (job.waited_s or 0) + (job.runtime_s or 0) for job in jobs)
    peak = max(_peak(ran), *(job.pods * job.gpus for job in ran))
    speedup = 1 if skipping else float(f"{max(1, min(fastest, span_s / _SECONDS)):.2g}")
    return Fitted(len(jobs), ran, until_s, speedup, span_s / speedup, peak, _pools(jobs, ran, peak), _priorities(jobs))


def _priorities(jobs: Sequence[Template]) -> dict[str, dict[str, Any]]:
    """A history does not say how its priorities rank, or whether they preempt. Their names may hint at the first."""

    def value(name: str) -> int:
        words = set(name.split("-"))
        return numeric_priority(name) or 100 * (bool(words & _HIGH) - bool(words & _LOW))

    named = sorted({job.priority for job in jobs if job.priority}, key=lambda name: (-value(name), name))
    return {name: {"value": value(name), "preempts": False} for name in named[:_PRIORITIES]}


def _peak(jobs: Sequence[Template]) -> int:
    """The most GPUs that were in use at once."""
    ends: list[tuple[float, int]] = []
    held = peak = 0
    for start_s, job in sorted(((job.at_s + (job.waited_s or 0), job) for job in jobs), key=lambda pair: pair[0]):
        while ends and ends[0][0] <= start_s:
            held -= heapq.heappop(ends)[1]
        if job.runtime_s != 0:
            heapq.heappush(ends, (start_s + (job.runtime_s or math.inf), job.pods * job.gpus))
            held += job.pods * job.gpus
            peak = max(peak, held)
    return peak


def _pools(every: Sequence[Template], jobs: Sequence[Template], peak_gpus: int) -> list[dict[str, Any]]:
    """Every job fits, and only GPUs are scarce. Each GPU model that a job insists on gets a pool."""
    usual = NodePool()
    gpus = max(usual.gpus, *(job.gpus for job in jobs))
    cpu = max(usual.cpu_milli, *(job.cpu_milli * (gpus // (job.gpus or gpus)) for job in jobs))
    memory = max(usual.memory_bytes, *(job.memory_bytes * (gpus // (job.gpus or gpus)) for job in jobs))
    size = {
        "gpus": gpus,
        "cpu": math.ceil(min(cpu, limits.CPU_MILLI) / 1000),
        "memory": f"{math.ceil(min(memory, limits.MEMORY_BYTES) / 2**30)}Gi",
    }
    by_model: dict[str, list[Template]] = {job.models[0]: [] for job in every if job.models}
    wanted = Counter(job.models[0] for job in every if job.models)
    commonest = max(wanted, key=wanted.__getitem__, default=usual.model)
    for job in jobs:
        by_model.setdefault(job.models[0] if job.models else commonest, []).append(job)
    pools = []
    for number, (model, own) in enumerate(sorted(by_model.items())):
        widest = max([1, *(math.ceil(job.pods / (gpus // job.gpus)) if job.gpus else job.pods for job in own)])
        count = max(widest, math.ceil((peak_gpus if len(by_model) == 1 else _peak(own)) / gpus))
        pools.append({"pool": f"gpu{number or ''}", "count": count, **size, "model": model})
    return pools


def loads(fitted: Fitted) -> list[dict[str, Any]]:
    """For each tenant, one load of single pods and one of gangs, with their rates, sizes and run times sped up."""
    named = dict(Counter(job.tenant for job in fitted.jobs).most_common(_TENANTS))
    groups: dict[tuple[str, bool], list[Template]] = {}
    for job in fitted.jobs:
        groups.setdefault((job.tenant if job.tenant in named else "others", job.pods > 1), []).append(job)
    span_s = fitted.jobs[-1].at_s / fitted.speedup
    return [
        {
            "name": f"{tenant}-gangs" if gangs else tenant,
            "tenant": tenant,
            "jobs": len(jobs),
            "arrival": {"poisson": _rate(len(jobs) / span_s)} if span_s else "burst",
            **({"pods": _choice(job.pods for job in jobs)} if gangs else {}),
            "gpus": _choice(job.gpus for job in jobs),
            "runtime": _runtime([job.runtime_s / fitted.speedup for job in jobs if job.runtime_s is not None]),
            **({"model": list(jobs[0].models)} if jobs[0].models and len({job.models for job in jobs}) == 1 else {}),
        }
        for (tenant, gangs), jobs in sorted(groups.items())
    ]


def _rate(per_s: float) -> str:
    number, unit = (per_s, "s") if per_s >= 0.1 else (per_s * 3600, "h")
    return f"{float(f'{number:.3g}'):f}".rstrip("0").rstrip(".") + f"/{unit}"


def _choice(values: Iterable[int]) -> Any:
    counts = dict(sorted(Counter(values).most_common(_SIZES)))
    return {"choice": counts} if len(counts) > 1 else next(iter(counts))


def _runtime(seconds: list[float]) -> Any:
    if not (ranked := sorted(max(each, _LEAST_RUNTIME_S) for each in seconds)):
        return "forever"
    median, p95, most = (
        f"{round(each, 1):.10g}s"
        for each in (statistics.median(ranked), ranked[math.ceil(0.95 * len(ranked)) - 1], ranked[-1])
    )
    return median if median == p95 else {"lognormal": {"median": median, "p95": p95, "max": most}}
