"""The nodes of a user's cluster that a run may use."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from stormgpu.errors import InputError
from stormgpu.kube import labels, objects, selectors
from stormgpu.kube.api import Json
from stormgpu.plan.operations import PlannedNode
from stormgpu.spec.gpus import GpuNames
from stormgpu.spec.quantities import quantity
from stormgpu.spec.site import Site


@dataclass(frozen=True)
class Capacity:
    nodes: list[PlannedNode]
    requirements: list[selectors.Requirement]
    # The GPUs that others hold on the usable nodes, and why nodes were left out.
    held: Counter[str]
    left_out: Counter[str]
    # The requirements name its nodes, so that no new one would do.
    pinned: bool = False


def _obstacle(node: objects.Node, gpus: int, tolerations: list[Json]) -> str | None:
    if node.spec.unschedulable or not node.ready:
        return "cordoned" if node.spec.unschedulable else "not ready"
    if not gpus:
        return "without GPUs"
    return next((f"tainted {t.key}" for t in node.spec.taints if not selectors.tolerated(t, tolerations)), None)


def measure(
    site: Site,
    found: list[objects.Node],
    pods: list[objects.Pod],
    devices: Counter[str] | None,
    tolerations: list[Json],
    named: Collection[str],
    wanted_gpus: int,
    *,
    autoscaled: bool = False,
    served: Mapping[str, int] = {},
    gpu: GpuNames = GpuNames(),  # noqa: B008  (it is frozen)
) -> Capacity:
    """`devices` are each node's GPUs for pods that claim them, and `served` those that DRA hands to pods that do not.
    Nodes that faults name are the first to be kept under --max-gpus."""
    requirements = selectors.parse(site.node_selector) if site.node_selector else []
    theirs = [pod for pod in pods if pod.spec.node_name and not pod.terminal and not pod.of_its_node]
    occupied = set() if site.allow_disruption else {pod.spec.node_name for pod in theirs}
    held: Counter[str] = Counter()
    for pod in theirs:
        held[pod.spec.node_name] += int(pod.spec.request(gpu.resource))
    nodes, left_out, hostnames = [], Counter[str](), {}
    for each in found:
        name, tags = each.metadata.name, each.metadata.labels
        if not selectors.selects(requirements, tags) or (site.nodes and name not in site.nodes):
            left_out["not selected"] += 1
            continue
        offers = {key: quantity(value) for key, value in each.status.allocatable.items()}
        advertised = int(offers.get(gpu.resource, 0))
        gpus = advertised or served.get(name, 0) if devices is None else devices[name]
        if obstacle := _obstacle(each, gpus or not wanted_gpus, tolerations):
            left_out[obstacle] += 1
        hostnames[name] = tags.get(labels.HOSTNAME, name)
        nodes.append(
            PlannedNode(
                name=name,
                pool=each.pool,
                gpus=gpus,
                cpu_milli=round(offers.get("cpu", 0) * 1000),
                memory_bytes=int(offers.get("memory", 0)),
                model=tags.get(gpu.model_label, ""),
                rack=tags.get(labels.RACK),
                max_pods=int(offers.get("pods", 0)),
                dra=not (advertised or obstacle) and served.get(name, 0) > 0,
                usable=not obstacle,
                occupied=name in occupied,
            )
        )
    # A cloud's own autoscaler may not show in the API.
    pinned = not site.allow_scale_up and (autoscaled or any(each.spec.provider_id for each in found))
    if (site.nodes or pinned) and hostnames:
        requirements.append(selectors.requirement(labels.HOSTNAME, *sorted(hostnames.values())))
    usable = [node for node in nodes if node.usable]
    if site.max_gpus is not None and usable and wanted_gpus > site.max_gpus:
        kept = _within(site.max_gpus, sorted(usable, key=lambda n: (n.name not in named, held[n.name], n.name)))
        left_out["beyond --max-gpus"] += len(usable) - len(kept)
        nodes = [replace(node, usable=node.name in kept) for node in nodes if node.name in kept or not node.usable]
        requirements.append(selectors.requirement(labels.HOSTNAME, *sorted(hostnames[name] for name in kept)))
    return Capacity(
        nodes, requirements, Counter({node.name: held[node.name] for node in nodes if node.usable}), +left_out, pinned
    )


def _within(most: int, nodes: list[PlannedNode]) -> set[str]:
    """Whole nodes, because no scheduler can overrun those. A quota can be overrun, and would change the test."""
    kept, room = set(), most
    for node in nodes:
        if node.gpus <= room:
            kept.add(node.name)
            room -= node.gpus
    if not kept:
        least = min(node.gpus for node in nodes)
        raise InputError(
            f"--max-gpus {most} confines the load to whole nodes, and the smallest has {least} GPUs",
            f"Raise it to {least}, or ask for at most {most} GPUs in all.",
        )
    return kept
