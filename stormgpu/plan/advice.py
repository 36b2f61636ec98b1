"""What in a valid plan is unlikely to be meant."""

import math
from collections.abc import Iterator, Sequence

from stormgpu.plan.operations import Inject
from stormgpu.plan.stages import last_due_s
from stormgpu.plan.survey import Survey
from stormgpu.plan.traces.jobs import numeric_priority
from stormgpu.spec.catalog import catalog
from stormgpu.spec.profile import Profile
from stormgpu.spec.workload import DEFAULT_TENANT


def on_faults(profile: Profile, faults: Sequence[Inject]) -> Iterator[str]:
    if late := [inject.id for inject in faults if inject.at_s >= profile.timeout_s]:
        yield f"these faults will not be injected before the timeout of {profile.timeout_s:g}s: {_some(late)}"
    if not faults:
        for name in dict.fromkeys(check.name for check in profile.checks if check.sql is None):
            if catalog()[name].needs_faults and catalog()[name].role == "threshold":
                yield f"check {name} will be inconclusive: it judges faults, and the plan has none"


def on_tenants(profile: Profile, survey: Survey) -> Iterator[str]:
    """Either way round, a misspelt name lets jobs escape their quota."""
    limited = {name for name, tenant in profile.tenants.items() if tenant.quota is not None}
    if idle := (limited | profile.classes.keys()) - survey.job_sizes.keys():
        yield f"these tenants have a quota but no jobs: {_some(sorted(idle))}"
    declared = {*profile.tenants, *profile.classes}
    if declared and (undeclared := survey.tenants.keys() - declared - {DEFAULT_TENANT}):
        yield f"these tenants are not under `tenants`, so they have no quota: {_some(sorted(undeclared))}"


def on_classes(profile: Profile, survey: Survey, gpus: int) -> Iterator[str]:
    for name, own in profile.classes.items():
        if (own.max_wait_s or own.concurrency) and name not in survey.tenants:
            yield f"the run will be inconclusive: class {name} has a `max_wait` or `concurrency`, and no jobs to judge"
    times = {0.0}.union(*(own.changes for own in profile.classes.values()))
    if gpus and all(sum(own.bounds(t_s)[0] for own in profile.classes.values()) == gpus for t_s in times):
        kept = {name for name, own in profile.classes.items() if any(own.bounds(t_s)[0] for t_s in times)}
        if starved := {shape.tenant for shape in survey.shapes if shape.gpus_each} - kept:
            yield f"the floors keep all {gpus:,} GPUs, so these tenants get none: {_some(sorted(starved))}"


def on_stages(profile: Profile, survey: Survey) -> Iterator[str]:
    for load in profile.load:
        for other in (each for each in load.after if survey.loads[each].failing):
            yield f"load {load.name} will never be due: it is `after` {other}, some of whose jobs are to fail"


def on_serving(profile: Profile, survey: Survey) -> Iterator[str]:
    if profile.timeout_s < profile.watched_until_s:
        yield f"services or probes go on until {profile.watched_until_s:g}s, past the timeout of {profile.timeout_s:g}s"
    busy_s = math.inf if survey.total.endless else last_due_s(profile, survey) + survey.total.longest_s
    for probe in profile.probes:
        if probe.for_s is None and probe.start_s >= max(busy_s, profile.watched_until_s):
            yield f"probe {probe.name} starts after the load may be over, and would send one request; give it a `for`"
    checks = profile.checks
    judged = {what for check in checks if check.sql is None for what in catalog()[check.name].options.values()}
    if "probe" in judged and any(probe.service for probe in profile.probes):
        judged.add("service")
    if not any(check.sql for check in checks):
        for what, declared in (("service", profile.services), ("probe", profile.probes)):
            if declared and what not in judged:
                yield f"no check judges a {what}, so the verdict says nothing of how it fares"


def on_priorities(profile: Profile, survey: Survey) -> Iterator[str]:
    undeclared = sorted(survey.priorities - profile.priorities.keys())
    if unranked := [name for name in undeclared if numeric_priority(name) is None]:
        yield f"these priorities are not under `priorities`, so their value is 0: {_some(unranked)}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")
