"""One load to its jobs."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from stormgpu.plan.arrivals import arrival_times
from stormgpu.plan.draws import sampler, uniforms
from stormgpu.plan.operations import Submit
from stormgpu.plan.templates import JobTemplate, template_key
from stormgpu.spec import limits
from stormgpu.spec.classes import WorkloadClass
from stormgpu.spec.serving import Service
from stormgpu.spec.workload import Load, Lockstep, Template, Trace

# Times are rounded to microseconds, which also hides last-digit differences between platforms' `log` and `exp`.
DIGITS = 6

_NO_CLASS = WorkloadClass()
_CEILINGS = {
    "pods": limits.PODS_PER_JOB,
    "gpus": limits.GPUS_PER_POD,
    "cpu_milli": limits.CPU_MILLI,
    "memory_bytes": limits.MEMORY_BYTES,
    "runtime_s": limits.SECONDS,
}


def load_jobs(
    load: Load,
    seed: int,
    trace: Trace | None,
    classes: Mapping[str, WorkloadClass],
    templates: Mapping[str, JobTemplate],
) -> Iterator[Submit]:
    """The load's jobs in time order."""
    sizes = functools.cache(lambda key: templates[key].sizes())
    jobs = _drawn(load, seed, trace, classes)
    return (msgspec.structs.replace(job, **sizes(job.template)) if job.template in templates else job for job in jobs)


def _drawn(load: Load, seed: int, trace: Trace | None, classes: Mapping[str, WorkloadClass]) -> Iterator[Submit]:
    templates: Iterable[Template] = itertools.repeat(Template(), load.jobs or 0) if trace is None else trace
    given = _given(load, seed)
    lockstep, resources = isinstance(load.arrival, Lockstep), tuple(load.resources.items())
    for index, template in enumerate(templates):
        job = msgspec.structs.replace(template, **{field: next(values) for field, values in given.items()})
        own_class = classes.get(job.tenant, _NO_CLASS)
        yield Submit(
            at_s=round(load.start_s + job.at_s, DIGITS),
            job=f"{load.name}-{job.name or index}",
            load=load.name,
            tenant=job.tenant,
            priority=job.priority,
            kind=load.kind,
            pods=round(job.pods),
            gpus=round(job.pods) * int(job.gpus),
            gpu_share=(job.gpus if 0 < job.gpus < 1 else None) if load.gpus else job.gpu_share,
            partition=load.partition,
            cpu_milli=round(job.cpu_milli),
            memory_bytes=round(job.memory_bytes),
            resources=resources or job.resources,
            template=template_key(load, job.kind) if load.manifest or job.kind is not None else None,
            placement=job.placement,
            models=job.models,
            runtime_s=None if job.runtime_s is None else round(float(job.runtime_s), DIGITS),
            fails=job.fails and job.runtime_s is not None,
            grace_s=load.grace_s,
            shutdown_s=load.shutdown_s,
            time_limit_s=load.time_limit_s or own_class.time_limit_s,
            deadline_s=load.deadline_s or own_class.deadline_s,
            after_loads=tuple(load.after),
            after_jobs=tuple(f"{other}-{index}" for other in load.after_each) if load.after_each else (),
            bypass=load.bypass,
            lockstep=lockstep,
            min_pods=least if (least := load.min_pods or job.min_pods) and least < round(job.pods) else None,
            topology=load.topology,
            utilization=load.utilization,
            origin=job.origin,
            was_on=job.was_on,
            head_start_s=0.0 if load.runtime_s or load.arrival else job.head_start_s,
            site_wait_s=job.waited_s if load.arrival is None else None,
            speedup=load.speedup,
        )


def due_times(load: Load, seed: int, trace: Trace | None) -> Iterator[float]:
    """Far quicker than making the jobs."""
    if load.arrival is None:
        return (load.start_s + job.at_s for job in trace or ())
    times = itertools.islice(_given(load, seed)["at_s"], load.jobs if trace is None else len(trace))
    return (load.start_s + at_s for at_s in times)


def replica_of(service: Service) -> Submit:
    """To a scheduler, a replica is a bare pod that runs for ever."""
    return Submit(
        at_s=service.start_s,
        job=service.name,
        load=service.name,
        tenant=service.tenant,
        priority=service.priority,
        kind="Pod",
        gpus=service.gpus,
        cpu_milli=service.cpu_milli,
        memory_bytes=service.memory_bytes,
        models=tuple(service.models),
        runtime_s=None,
    )


def _given(load: Load, seed: int) -> dict[str, Iterator[Any]]:
    """An endless supply of values for each field of Template that the load sets."""

    def draws(field: str) -> Iterator[float]:
        return uniforms(seed, "load", load.name, field)

    fixed = {"tenant": load.tenant, "priority": load.priority, "models": tuple(load.models or ())}
    given: dict[str, Iterator[Any]] = {field: itertools.repeat(value) for field, value in fixed.items() if value}
    for field, ceiling in _CEILINGS.items():
        if (distribution := getattr(load, field)) is not None:
            given[field] = map(sampler(distribution, ceiling=ceiling, whole=field != "runtime_s"), draws(field))
    if load.arrival is not None:
        given["at_s"] = arrival_times(load.arrival, draws("arrival"))
    if (failure_rate := load.failure_rate) is not None:
        given["fails"] = (u < failure_rate for u in draws("fails"))
    return given
