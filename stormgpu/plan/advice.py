"""What in a valid plan is unlikely to be meant."""

from collections.abc import Iterator, Sequence

from stormgpu.plan.operations import Inject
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


def on_priorities(profile: Profile, survey: Survey) -> Iterator[str]:
    undeclared = sorted(survey.priorities - profile.priorities.keys())
    if unranked := [name for name in undeclared if numeric_priority(name) is None]:
        yield f"these priorities are not under `priorities`, so their value is 0: {_some(unranked)}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")
