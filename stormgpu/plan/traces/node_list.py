"""The GPU nodes in the output of `kubectl get nodes -o json`."""

import math
from collections import Counter

import msgspec

from stormgpu.errors import InputError
from stormgpu.kube import labels, objects
from stormgpu.plan.operations import PlannedNode
from stormgpu.plan.traces.naming import Renamer
from stormgpu.spec import limits, names
from stormgpu.spec.gpus import GpuNames, names_on
from stormgpu.spec.quantities import quantity
from stormgpu.spec.workload import NodePool, NodeTrace


class _List(msgspec.Struct):
    items: list[msgspec.Raw]


def listed_nodes(trace: NodeTrace, text: str) -> tuple[list[PlannedNode], list[str]]:
    """The nodes, and notes on how they were read."""
    name, decode = Renamer(names.NODE), msgspec.json.Decoder(objects.Node).decode
    try:
        found = msgspec.json.decode(text, type=_List).items
        if len(found) > limits.NODES:
            raise ValueError(f"more than the limit of {limits.NODES:,} nodes; select some with kubectl's -l")
        listed = list(map(decode, found))
        gpu = names_on((each.metadata.labels, each.status.allocatable) for each in listed)
        nodes = [_node(each, trace, name, gpu) for each in listed if _offer(each, gpu.resource)]
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{trace.trace}: {error}; save the whole output of `kubectl get nodes -o json`") from None
    except ValueError as error:
        raise InputError(f"{trace.trace}: {error}") from None
    if repeated := [each for each, count in Counter(node.name for node in nodes).items() if count > 1]:
        raise InputError(f"{trace.trace}: there are two nodes called {repeated[0]}; remove one")
    if not nodes:
        raise InputError(f"{trace.trace}: none of its {len(found):,} nodes offers {labels.GPU}; write them as pools")
    others = len(found) - len(nodes)
    notes = [f"left out {others:,} nodes that offer no {gpu.resource}"] if others else []
    return nodes[: trace.limit], notes + [f"each {gpu.resource} is taken for a GPU"] * (gpu.resource != labels.GPU)


def _offer(node: objects.Node, resource: str, most: float = limits.GPUS_PER_POD) -> float:
    if not 0 <= (offer := quantity(node.status.allocatable.get(resource, "0"))) <= most:
        raise ValueError(f"the {resource} of a node must be from 0 to {most:,.0f}")
    return offer


def _node(node: objects.Node, trace: NodeTrace, name: Renamer, gpu: GpuNames) -> PlannedNode:
    usual, own = NodePool(), node.metadata.labels
    return PlannedNode(
        name=name(node.metadata.name),
        pool=trace.pool if node.pool == "default" else names.POOL.normalise(node.pool[: names.POOL.max_length]),
        gpus=int(_offer(node, gpu.resource)),
        cpu_milli=math.floor(_offer(node, "cpu", limits.CPU_MILLI / 1000) * 1000 + 0.5) or usual.cpu_milli,
        memory_bytes=int(_offer(node, "memory", limits.MEMORY_BYTES)) or usual.memory_bytes,
        model=names.MODEL.normalise(own.get(gpu.model_label) or usual.model),
        rack=names.RACK.normalise(own[labels.RACK]) if own.get(labels.RACK) else None,
        max_pods=int(_offer(node, "pods", limits.PODS_PER_NODE)) or trace.max_pods,
    )
