"""How many pods of one kind fit an empty node, and what is left over."""

from collections.abc import Iterable
from typing import NamedTuple

from stormgpu.plan.operations import PlannedNode, Submit


class Size(NamedTuple):
    # Below 1, a part of one.
    gpus: float
    cpu_milli: int
    memory_bytes: int


class Packing(NamedTuple):
    pods: int
    # The resources of which there is too little for one more.
    bound_by: list[str]
    left: Size


def gpus_taken(job: Submit, node: PlannedNode, *, claims: bool) -> float:
    """By one pod. A claim for a share takes all of a GPU that cannot be shared."""
    if job.partition:
        return job.gpu_part if node.split == "partitions" else node.gpus + 1
    return job.gpus_each or (1 if job.gpu_share and claims and node.split != "shares" else job.gpu_part)


def pack(pod: Size, node: PlannedNode, others: Iterable[tuple[str, int]] = ()) -> Packing:
    """`others` are the pod's other resources."""
    has = Size(node.gpus, node.cpu_milli, node.memory_bytes)
    fits = (
        {"GPUs": node.gpus * int(1 / pod.gpus + 1e-9) if pod.gpus < 1 else int(node.gpus // pod.gpus)}
        if pod.gpus
        else {}
    )
    fits |= {name: all // each for name, all, each in zip(("CPU", "memory"), has[1:], pod[1:], strict=True) if each}
    fits |= {name: dict(node.resources).get(name, 0) // each for name, each in others}
    fits["max_pods"] = node.max_pods
    pods = min(fits.values())
    left = Size(
        round(has.gpus - pods * pod.gpus, 2),
        has.cpu_milli - pods * pod.cpu_milli,
        has.memory_bytes - pods * pod.memory_bytes,
    )
    return Packing(pods, [name for name, count in fits.items() if count == pods], left)
