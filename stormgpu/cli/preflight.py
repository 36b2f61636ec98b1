"""The preflight in words."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

from stormgpu.chaos.methods import Impossible, method_for
from stormgpu.cli.summary import fault_row
from stormgpu.engine.footprint import methods
from stormgpu.engine.preflight import Preflight
from stormgpu.kube.access import in_words
from stormgpu.schedulers import containers
from stormgpu.schedulers.adapter import Adapter
from stormgpu.spec.schedulers import scheduler_named
from stormgpu.spec.site import AbortWhen

_SHOWN = 20
_PREEMPTS = {
    "anyone": "anyone's work of lower priority (--allow-preemption)",
    "own": "only each other: the run's priorities are below everyone else's",
    "nobody": "nobody",
}


def lines(found: Preflight, scheduler: str) -> Iterator[str]:
    for heading, texts in sections(found, scheduler):
        for index, text in enumerate(texts):
            yield f"{'' if index else heading:<12} {text}"


def sections(found: Preflight, scheduler: str) -> Iterator[tuple[str, list[str]]]:
    contact, adapter = found.contact, found.adapter
    kind = "OpenShift, Kubernetes" if contact.openshift else "Kubernetes"
    yield "Cluster", [f"{found.site.context} at {found.server}: {kind} {contact.version}"]
    yield "Identity", [contact.identity]
    if found.plan or found.capacity:
        yield "Scheduler", [_scheduler(found, scheduler)]
        yield "Capacity", list(_capacity(found))
    if found.missing or adapter:
        yield "Permissions", [f"MISSING: {each}" for each in in_words(found.missing)] or ["all that the run needs"]
    if adapter and adapter.fit:
        yield "Creates", list(_creates(found, adapter))
        yield "Uses", list(_uses(adapter))
        yield "Probes", [f"{each.method} {each.url}, {each.rate:g} times a second" for each in adapter.profile.probes]
        yield "Preempts", [_PREEMPTS[adapter.fit.preempts]]
        yield "Breaks", list(_breaks(found, adapter)) or ["nothing"]
        yield "Autoscalers", list(_autoscalers(found))
        yield "Webhooks", [f"a fault would fail these closed, for everyone: {each}" for each in found.webhooks]
        yield "Aborts when", list(_aborts(adapter.profile.abort_when or AbortWhen())) or ["never"]
        yield "Ends", [f"after {adapter.profile.timeout_s:g} s at the latest, and then removes all that it made"]
        yield "Warning", [*found.warnings, *adapter.plan.warnings, *adapter.unsupported()]


def _autoscalers(found: Preflight) -> Iterator[str]:
    does = "add nodes for, or take nodes from under," if found.site.allow_scale_up else "take nodes from under"
    yield from [f"{name} may {does} the run's pods" for name in found.autoscalers] or ["none found"]
    if found.capacity and found.capacity.pinned:
        yield "the run's pods fit only the nodes that exist now, so none is added for them (see --allow-scale-up)"


def _scheduler(found: Preflight, scheduler: str) -> str:
    decider = scheduler_named(scheduler).decider.name
    if not (leader := found.leaders.get(decider)):
        return f"{scheduler}: no lease of {decider} was found, so it may not be running"
    version = leader.version or (found.contact.version if decider == "kube-scheduler" else "of unknown version")
    if not leader.lease:
        return f"{scheduler}: {decider} {version}, in {leader.key[0]}, with no leader election"
    renewed = leader.lease["spec"].get("renewTime")
    age_s = (datetime.now(UTC) - datetime.fromisoformat(renewed)).total_seconds() if renewed else 0
    stale = f"; its lease was last renewed {age_s:,.0f} s ago" if age_s > 120 else ""
    return f"{scheduler}: {decider} {version}, with its lease in {leader.lease['metadata']['namespace']}{stale}"


def _capacity(found: Preflight) -> Iterator[str]:
    nodes = [node for node in (found.capacity or found.plan).nodes if node.usable]  # type: ignore[union-attr]
    models = ", ".join(sorted({node.model for node in nodes if node.model}))
    size = f"{sum(node.gpus for node in nodes):,} GPUs{f' ({models})' if models else ''}"
    size += f" on {len(nodes):,} node{'s' * (len(nodes) != 1)}"
    if not found.capacity:
        yield f"{size}, simulated and tainted, which the run adds"
        return
    yield f"{size}, of which others hold {found.capacity.held.total():,}"
    if left_out := found.capacity.left_out:
        yield "nodes left out: " + ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())


def _creates(found: Preflight, adapter: Adapter) -> Iterator[str]:
    kinds: dict[str, list[str]] = {}
    for resource, body in adapter.setup():
        kinds.setdefault(resource.kind, []).append(body["metadata"]["name"])
    for body in adapter.profile.manifests:
        kinds.setdefault(body["kind"], []).append(body["metadata"]["name"].replace("${prefix}", adapter.prefix))
    for kind, names in kinds.items():
        unless = ", unless it exists" if kind == "DeviceClass" else ""
        yield f"{len(names):,} {kind}: {', '.join(names[:4])}{', ...' * (len(names) > 4)}{unless}"
    if any(method.privileged for _, method in methods(adapter.profile, found.site, _static(found))):
        yield f"1 Namespace for privileged pods: {adapter.prefix}, running {adapter.profile.fault_image}"
    if team := found.site.workers:
        yield f"1 Job of {team.count} workers in {team.namespace}, running {team.image} as {team.account}"
    total, loads = adapter.plan.survey.total, adapter.profile.load
    images = Counter(load.pod.image or adapter.profile.pod.image or containers.IMAGE for load in loads)
    yield f"{total.jobs:,} jobs of {total.pods:,} pods, for {total.gpus:,} GPUs in all, running {', '.join(images)}"


def _uses(adapter: Adapter) -> Iterator[str]:
    for name, tenant in adapter.plan.tenants.items():
        named = {"namespace": tenant.namespace, "queue": tenant.queue, "priority class": tenant.priority_class}
        if any(named.values()):
            yield f"for {name}, unchanged: " + ", ".join(f"{what} {each}" for what, each in named.items() if each)


def _static(found: Preflight) -> list[str]:
    return [name for name, leader in found.leaders.items() if leader.static]


def _breaks(found: Preflight, adapter: Adapter) -> Iterator[str]:
    faults, static = adapter.plan.faults, _static(found)
    for inject in faults[:_SHOWN]:
        name, at, lasting, target = fault_row(inject)
        try:
            does = method_for(inject.fault, found.site, static).does
        except Impossible:
            does = "NOT POSSIBLE"
        if (leader := found.leaders.get(str(inject.fault.target))) and leader.pod:
            target = f"{target}, led now by {leader.pod['metadata']['namespace']}/{leader.pod['metadata']['name']}"
        yield f"{name} at {at} for {lasting}, on {target}: {does}"
    if len(faults) > _SHOWN:
        yield f"and {len(faults) - _SHOWN:,} more"
    if any(inject.fault.on_nodes for inject in faults) and not found.site.simulate_nodes:
        yield f"never more than {found.site.max_fault_nodes} nodes at once"


def _aborts(limits: AbortWhen) -> Iterator[str]:
    if limits.others_waiting_s is not None:
        yield f"someone else's work has waited for {limits.others_waiting_s:g} s"
    if limits.nodes_added:
        yield f"the selected nodes have grown by {limits.nodes_added}"
    if limits.capture_lost_s is not None:
        yield f"a watch has been down for {limits.capture_lost_s:g} s"
    if limits.invariant_broken:
        yield "a safety invariant is broken"
