"""The scenarios as one document, which an engineer could follow by hand."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from stormgpu.judge.matrix import Row
from stormgpu.report import values
from stormgpu.spec.catalog import catalog
from stormgpu.spec.classes import WorkloadClass
from stormgpu.spec.faults import Fault
from stormgpu.spec.policies import Tenant
from stormgpu.spec.printable import printable
from stormgpu.spec.profile import Check, Profile
from stormgpu.spec.scenario import FEATURES
from stormgpu.spec.serving import Probe, Service
from stormgpu.spec.workload import Burst, Constant, Fixed, Load, Lockstep, NodePool, Uniform

_PREFACE = """# Test plan

<!-- Made by `stormgpu suite --plan` from the scenarios. -->

`stormgpu suite` runs all of these, and `stormgpu run gpuaas/ID --scheduler NAME` runs one. To follow one by hand,
add `--dry-run`: it prints every object to apply for that scheduler. Then submit each load at its time.

A scenario passes if all its [checks](#checks) hold and no safety invariant is broken. It is inconclusive if what
it requires did not come about. Most of what is to be inspected are views for `stormgpu sql`. GPUs are for each pod.
"""


def _time(seconds: float) -> str:
    return values.amount(seconds, "duration")


def _some(number: float, noun: str) -> str:
    return f"{number:,g} {noun}{'s' * (number != 1)}"


def _drawn(distribution: object, unit: str) -> str:
    if isinstance(distribution, Fixed):
        return "ever" if distribution.value is None else values.amount(distribution.value, unit)
    if isinstance(distribution, Uniform):
        return f"{values.cell(distribution.min)} to {values.amount(distribution.max, unit)}"
    return values.amount(1, unit) if distribution is None else msgspec.json.encode(distribution).decode()


def _cluster(profile: Profile) -> Iterator[str]:
    for pool in profile.nodes:
        if isinstance(pool, NodePool):
            model = f" {pool.model}" if len(profile.nodes) > 1 else ""
            memory = f" and {pool.memory_bytes / 1e9:g} GB" * (pool.memory_bytes != NodePool().memory_bytes)
            racks = f" in {pool.racks} racks" * bool(pool.racks)
            yield f"{_some(pool.count, 'node')} of {pool.gpus}{model} GPUs{memory}{racks}"
    if max(profile.lab.replicas.values(), default=1) > 1:
        yield f"{max(profile.lab.replicas.values())} replicas of the scheduler"


def _tenant(name: str, tenant: Tenant) -> str:
    said = {
        f"quota {tenant.quota}": tenant.quota is not None,
        f"borrows {'without limit' if tenant.borrow is None else tenant.borrow}": tenant.borrow != 0,
        f"lends {tenant.lend}": tenant.lend is not None,
        f"weight {tenant.weight}": tenant.weight,
        "strict order": tenant.order == "strict",
        "own identity": tenant.own_identity,
        f"granted {' and '.join(tenant.priorities or ['none'])}": tenant.priorities is not None,
    }
    return f"{name} ({', '.join(words for words, so in said.items() if so) or 'no quota'})"


def _class(name: str, own: WorkloadClass) -> str:
    said = {
        f"floor {own.floor}": own.floor,
        f"cap {own.cap}": own.cap is not None,
        f"{own.concurrency} jobs at once": own.concurrency,
        f"waits at most {_time(own.max_wait_s or 0)}": own.max_wait_s,
        f"runs at most {own.time_limit_s} s": own.time_limit_s,
        f"deadline {_time(own.deadline_s or 0)}": own.deadline_s,
        f"{values.cell(3600 * (own.price or 0))} a GPU-hour": own.price,
        f"budget {values.cell(own.budget)}": own.budget is not None,
    }
    for window in own.windows:
        floor, cap = own.bounds(window.from_s)
        said[f"from {_time(window.from_s)} to {_time(window.to_s)} floor {floor} and cap {cap}"] = True
    return f"{name} ({', '.join(words for words, so in said.items() if so) or 'no limit'})"


def _policies(profile: Profile) -> Iterator[str]:
    if profile.tenants:
        yield f"Tenants {', '.join(itertools.starmap(_tenant, profile.tenants.items()))}"
    if profile.classes:
        yield f"Classes {', '.join(itertools.starmap(_class, profile.classes.items()))}"
    if ranks := [
        f"{n} {each.value}{' (never preempts)' * (not each.preempts)}" for n, each in profile.priorities.items()
    ]:
        yield f"Priorities {', '.join(ranks)}"
    if checks := [f"{name} (answers after {_time(each.delay_s)})" for name, each in profile.admission_checks.items()]:
        yield f"Admission checks {', '.join(checks)}"


def _settings(profile: Profile) -> Iterator[str]:
    """Those that the scenario sets itself. The adapters' own follow from its tenants and loads."""
    own = {"kube": {"config": profile.kube.config}} if profile.kube.config else {}
    for name, given in (own | profile.sections).items():
        yield f"For {name}, `{json.dumps(given)}`"


def _arrival(load: Load) -> str:
    match load.arrival:
        case None | Burst(size=None):
            return ""
        case Burst(size=size, every_s=every_s):
            return f"{size} every {_time(every_s)}"
        case Constant(rate=rate):
            return f"{rate:g} a second"
        case Lockstep():
            return "each once the last is decided"
    return msgspec.json.encode(load.arrival).decode()


def _load(load: Load) -> str:
    gang = f"{_drawn(load.pods, 'count')} pods, " if load.pods else ""
    details = {
        _arrival(load): True,
        f"after all of {' and '.join(load.after)}": load.after,
        f"each after its own of {' and '.join(load.after_each)}": load.after_each,
        f"{_drawn(load.memory_bytes, 'count')} bytes of memory": load.memory_bytes,
        f"tenant {load.tenant}": load.tenant,
        f"priority {load.priority}": load.priority,
        f"on {' or '.join(load.models or ())}": load.models,
        f"at least {load.min_pods} pods": load.min_pods,
        f"within one {load.topology}": load.topology,
        f"limited to {load.time_limit_s} s": load.time_limit_s,
        f"bypassing the {load.bypass}": load.bypass,
        f"{_time(load.shutdown_s)} to stop, of {load.grace_s} s of grace": load.shutdown_s,
        **{f"{name} answers {', then '.join(answers)}": True for name, answers in load.admission.items()},
    }
    what = f"{_some(load.jobs or 0, load.kind)} ({gang}{_drawn(load.gpus, 'gpus')})"
    more = "".join(f", {words}" for words, so in details.items() if so and words)
    return f"At {_time(load.start_s)}, {load.name}: {what} for {_drawn(load.runtime_s, 'duration')}{more}"


def _service(service: Service) -> str:
    said = f"At {_time(service.start_s)}, the service {service.name} of {service.tenant}: "
    said += f"{_some(service.replicas, 'replica')} ({values.amount(service.gpus, 'gpus')})"
    if scale := service.autoscale:
        steps = ", then ".join(f"{step.demand:g} from {_time(step.at_s)}" for step in service.demand)
        said += f", scaled from {scale.min} to {scale.max} for a target of {scale.target:g}. Its demand is {steps}"
    return said


def _probe(probe: Probe) -> str:
    target = values.inert(probe.url or str(probe.service))
    return f"At {_time(probe.start_s)}, the probe {probe.name}: {probe.method} to {target}, {probe.rate:g} a second"


def _fault(fault: Fault) -> str:
    when = f"Once {fault.when.load or fault.when.job or 'all'} is {fault.when.state}" if fault.when else ""
    whom = fault.tenant or fault.job or ("a node" if fault.on_nodes else "the scheduler")
    whom = "the admission checks" if fault.target == "admission-checks" else whom
    whom = f"pool {fault.pool}" if fault.pool and "growth" in fault.disturbs else whom
    how = f" to {fault.quota}" if fault.quota is not None else ""
    how += f" for {_time(fault.for_s)}" if fault.for_s else ""
    return f"{when or f'At {_time(fault.at_s)}'}, {fault.kind} of {whom}{how}"


def _rule(check: Check) -> str:
    if check.sql is not None:
        return f"`{check.name}.sql` finds none of this: {check.comment}"
    kind = catalog()[check.name]
    bound = "" if check.limit is None else f" {check.stat} {values.amount(check.limit, kind.unit)}"
    return f"`{' '.join([check.name + bound, *values.options(check.name, check.options)])}`"


def _section(row: Row, profile: Profile) -> Iterator[str]:
    scenario = profile.scenario
    assert scenario
    theirs = f", {row.requirement_id}" if row.requirement_id else ""
    yield from (f"### {row.id}", "", f"**{scenario.name}** ({row.level}{theirs}). {row.requirement}", "")
    parts = {
        "Needs": [", ".join(FEATURES[each] for each in scenario.needs).capitalize()],
        "Cluster": [", ".join(_cluster(profile))],
        "Quotas and priorities": [". ".join(_policies(profile)) or "None"],
        "Settings": list(_settings(profile)),
        "Workload": [
            *map(_service, profile.services),
            *map(_load, profile.load),
            *map(_probe, profile.probes),
            *map(_fault, profile.faults),
        ],
        "Conflict": [scenario.trigger],
        "Expected": [scenario.expected],
        "Validation": [scenario.validation],
        "Inspect": [scenario.inspect],
        "Requires": [_rule(check) for check in profile.checks if check.premise],
        "Pass if": [_rule(check) for check in profile.checks if not check.premise],
    }
    for title, texts in parts.items():
        lines = [f"{' '.join(text.split()).rstrip('.')}." for text in texts if text]
        if len(lines) == 1:
            yield f"- **{title}:** {lines[0]}"
        elif lines:
            yield from (f"- **{title}:**", *(f"  - {line}" for line in lines))
    yield ""


def document(rows: Sequence[Row], profiles: Mapping[str, Profile]) -> str:
    lines = [_PREFACE, "| id | category | level | scenario |", "|---|---|---|---|"]
    lines += [f"| [{row.id}](#{row.id}) | {row.category} | {row.level} | {values.inert(row.name)} |" for row in rows]
    lines.append("")
    for category, group in itertools.groupby(rows, key=lambda row: row.category):
        lines += [f"## {category.capitalize()}", ""]
        lines += [line for row in group for line in _section(row, profiles[row.id])]
    used = sorted({check.name for row in rows for check in profiles[row.id].checks if check.sql is None})
    lines += ["## Checks", "", "| check | holds when |", "|---|---|"]
    lines += [f"| `{name}` | {catalog()[name].summary} |" for name in used]
    return printable("\n".join([*lines, ""]))
