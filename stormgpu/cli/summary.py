"""What `stormgpu plan` prints."""

import itertools
from collections.abc import Iterator
from typing import Any

from rich.cells import cell_len, set_cell_size

from stormgpu.cli import capacity
from stormgpu.plan.operations import Inject
from stormgpu.plan.survey import Demand
from stormgpu.schedulers.adapter import Adapter
from stormgpu.spec.names import shown
from stormgpu.spec.profile import Profile

_FAULTS_SHOWN = 20
_PACKINGS_SHOWN = 20


def summary(adapter: Adapter) -> Iterator[str]:
    planned = adapter.plan
    profile, survey = planned.profile, planned.survey
    yield f"{profile.name}: {' '.join(profile.description.split())}".removesuffix(": ")
    yield f"scheduler {profile.scheduler}, seed {profile.seed}, timeout {_time(profile.timeout_s)}"

    pools: dict[tuple[str, str], list[int]] = {}
    for node in planned.nodes:
        pools.setdefault((node.pool, node.model), []).append(node.gpus)
    yield from _table(
        ["pool (simulated)", "model", "nodes", "GPUs"], [[*pool, len(gpus), sum(gpus)] for pool, gpus in pools.items()]
    )
    arrives = {load.name: _span(survey.loads[load.name]) for load in profile.load}
    for load in profile.load:
        if needs := [*load.after, *(f"its own of {name}" for name in load.after_each)]:
            arrives[load.name] = f"after {' and '.join(needs)}"
    yield from _table(
        ["load", "jobs", "pods", "GPUs", "GPU-seconds", "arrives"],
        [[name, d.jobs, d.pods, d.gpus, round(d.gpu_seconds), arrives[name]] for name, d in survey.loads.items()],
    )
    quotas = {name: "none" if tenant.quota is None else tenant.quota for name, tenant in planned.tenants.items()}
    quotas |= {
        name: "as in the manifests" for name in (*adapter.written_queues, *adapter.guests) if quotas[name] == "none"
    }
    yield from _table(
        ["tenant", "jobs", "GPUs", "GPU-seconds", "quota"],
        [
            [name, d.jobs, d.gpus, round(d.gpu_seconds), quotas[name]]
            for name, d in survey.tenants.items()
            if name not in profile.classes
        ],
    )
    yield from _table(["class", "from", "floor", "cap", "jobs", "GPU-seconds", "cost"], list(_classes(adapter)))
    yield from _table(["service", "from", "demand", "replicas", "GPUs"], list(_services(profile)))
    yield from _table(
        ["probe", "from", "rate", "request"],
        [[p.name, _time(p.start_s), f"{p.rate:g}/s", f"{p.method} {p.url or p.service}"] for p in profile.probes],
    )
    if packings := list(itertools.islice(capacity.rows(adapter), _PACKINGS_SHOWN + 1)):
        yield from _table(capacity.HEADER, packings[:_PACKINGS_SHOWN])
        if len(packings) > _PACKINGS_SHOWN:
            yield "and more, for rarer pods"
    if planned.faults:
        yield from _table(["fault", "at", "for", "target"], [fault_row(i) for i in planned.faults[:_FAULTS_SHOWN]])
        if len(planned.faults) > _FAULTS_SHOWN:
            yield f"and {len(planned.faults) - _FAULTS_SHOWN:,} more; --json lists them all"
    if profile.load:
        yield ""
        yield from _demand(survey.total, planned.gpus)


def _classes(adapter: Adapter) -> Iterator[list[str | int]]:
    for name, own in adapter.profile.classes.items():
        demand = adapter.plan.survey.tenants.get(name, Demand())
        cost = "" if own.price is None else f"{own.price * demand.gpu_seconds:,.3f}{' or more' * demand.endless}"
        for t_s in sorted(own.changes):
            floor, cap = own.bounds(t_s)
            totals: list[str | int] = ["", "", ""] if t_s else [demand.jobs, round(demand.gpu_seconds), cost]
            yield [name, _time(t_s), floor, "none" if cap is None else cap, *totals]


def _services(profile: Profile) -> Iterator[list[str | int]]:
    for service in profile.services:
        if not service.autoscale:
            yield [service.name, _time(service.start_s), "", service.replicas, service.replicas * service.gpus]
            continue
        replicas = service.replicas
        for step in service.demand:
            replicas = service.autoscale.replicas_for(step.demand, replicas)
            since = _time(service.start_s + step.at_s)
            yield [service.name, since, f"{step.demand:,g}", replicas, replicas * service.gpus]


def _demand(total: Demand, capacity: int) -> Iterator[str]:
    ratio = f" ({total.gpus / capacity:,.2f}x)" if capacity else ""
    yield f"Demand: {total.jobs:,} jobs ask for {total.gpus:,} GPUs; capacity is {capacity:,}{ratio}."
    if total.gpus_forever:
        yield f"Jobs that never end ask for {total.gpus_forever:,} of them."
    if total.gpu_seconds and capacity:
        busy_s, window_s = total.gpu_seconds / capacity, total.last_s - total.first_s
        pace = f", and arrives within {_time(window_s)} ({busy_s / window_s:,.2f}x capacity)" if window_s else ""
        yield f"The work that ends would fill every GPU for {_time(busy_s)}{pace}."


def fault_row(inject: Inject) -> list[str | int]:
    fault = inject.fault
    at = _time(inject.at_s)
    if when := fault.when:
        at += f", once {inject.trigger_pods:,} pods of {when.job or when.load or 'the run'} are {when.state}"
    if fault.target == "admission-checks":
        target = fault.check or "every admission check"
    elif fault.to:
        target = f"{fault.target}, from {fault.version} to {fault.to}"
    elif "growth" in fault.disturbs:
        target = " to ".join(dict.fromkeys([*inject.nodes[:1], *inject.nodes[-1:]]))
    elif fault.manifest and not fault.breaks:
        target = ", ".join(f"{body['kind']}/{body['metadata']['name']}" for body in fault.manifest)
    elif fault.resource:
        path = "/".join(filter(None, (fault.resource, fault.name, fault.subresource)))
        target = f"{fault.target} ({fault.replica}): {' '.join(filter(None, (fault.verb, path)))}"
    elif not fault.breaks:
        target = (
            f"{fault.object or fault.tenant or fault.job}{'' if fault.quota is None else f', to {fault.quota:,} GPUs'}"
        )
    elif "anything" in fault.disturbs and fault.target:
        target = fault.target
    elif fault.target:
        target = f"{fault.target} ({fault.replica})"
    elif "pods" in fault.disturbs:
        amount = f"{fault.share * 100:g}%" if fault.share else fault.count
        target = f"{amount} of the pods of {fault.job or fault.load or 'the run'}"
    elif fault.pick == "busiest":
        target = f"the busiest {inject.count:,} of {len(inject.nodes):,} nodes"
    else:
        target = ", ".join(inject.nodes[:4]) + (f" and {inject.count - 4:,} more" if inject.count > 4 else "")
    return [
        inject.id,
        at,
        "ever" if fault.for_s is None or fault.to or not (fault.for_s or fault.breaks) else _time(fault.for_s),
        target,
    ]


def _span(demand: Demand) -> str:
    return " to ".join(dict.fromkeys([_time(demand.first_s), _time(demand.last_s)]))


def _time(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size, 1):g}{unit}"
    return f"{round(seconds, 2):g}s"


def _table(header: list[str], rows: list[list[Any]]) -> Iterator[str]:
    """Plain padded text: unlike a terminal table it never cuts a name short, whatever the width."""
    if not rows:
        return
    cells = [header, *([f"{cell:,}" if isinstance(cell, int) else shown(cell) for cell in row] for row in rows)]
    columns = [
        (max(cell_len(row[index]) for row in cells), any(isinstance(row[index], int) for row in rows))
        for index in range(len(header))
    ]
    yield ""
    for row in cells:
        padded = (
            c.rjust(width) if numeric else set_cell_size(c, width)
            for c, (width, numeric) in zip(row, columns, strict=True)
        )
        yield "  ".join(padded).rstrip()
