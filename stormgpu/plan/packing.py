"""How many pods of one kind fit an empty node, and what is left over."""

from collections.abc import Iterable
from typing import NamedTuple

from stormgpu.plan.operations import PlannedNode


class Size(NamedTuple):
    gpus: int
    cpu_milli: int
    memory_bytes: int


class Packing(NamedTuple):
    pods: int
    # The resources of which there is too little for one more.
    bound_by: list[str]
    left: Size


def pack(pod: Size, node: PlannedNode, others: Iterable[tuple[str, int]] = ()) -> Packing:
    """`others` are the pod's other resources."""
    has = Size(node.gpus, node.cpu_milli, node.memory_bytes)
    fits = {name: all // each for name, all, each in zip(("GPUs", "CPU", "memory"), has, pod, strict=True) if each}
    fits |= {name: dict(node.resources).get(name, 0) // each for name, each in others}
    fits["max_pods"] = node.max_pods
    pods = min(fits.values())
    left = Size(*(all - pods * each for all, each in zip(has, pod, strict=True)))
    return Packing(pods, [name for name, count in fits.items() if count == pods], left)
