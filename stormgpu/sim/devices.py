"""A node's GPUs as NVIDIA's DRA driver publishes them, with two attributes of our own for topology."""

import functools
import uuid
from collections.abc import Container, Iterator

from stormgpu.kube import labels
from stormgpu.kube.api import Json
from stormgpu.plan.operations import PlannedNode
from stormgpu.spec.gpus import MEMORY_MIB, PARTITIONS
from stormgpu.spec.quantities import quantity

# A slice in which a device has a taint may hold no more.
_PER_SLICE = 64
_MEMORY, _SLICES = f"{MEMORY_MIB >> 10}Gi", range(8)
_TAINT = {"key": "stormgpu.io/unhealthy", "effect": "NoExecute"}


def allocated(claim: Json) -> Iterator[tuple[int, bool]]:
    """Each GPU, and whether the claim has all of it."""
    for each in claim.get("status", {}).get("allocation", {}).get("devices", {}).get("results", []):
        if each["driver"] == labels.DRIVER:
            index, _, partition = each["device"].removeprefix("gpu-").partition("-")
            memory = quantity(each.get("consumedCapacity", {}).get("memory", _MEMORY))
            yield int(index), not partition and memory == quantity(_MEMORY)


@functools.cache
def gpu_uuid(node: str, index: int) -> str:
    return f"GPU-{uuid.uuid5(uuid.NAMESPACE_OID, f'{node}/{index}')}"


def _device(node: PlannedNode, index: int) -> Json:
    attributes = {
        "type": {"string": "gpu"},
        "uuid": {"string": gpu_uuid(node.name, index)},
        "productName": {"string": node.model},
        "brand": {"string": "Nvidia"},
        "architecture": {"string": "Simulated"},
        "cudaComputeCapability": {"version": "9.0.0"},
        "driverVersion": {"version": "580.0.0"},
        "cudaDriverVersion": {"version": "13.0.0"},
        "resource.kubernetes.io/pciBusID": {"string": f"{index >> 8:04x}:{index & 255:02x}:00.0"},
        labels.NUMA_NODE: {"int": index * node.numa_nodes // node.gpus},
        labels.NVLINK_DOMAIN: {"int": index * node.nvlink_domains // node.gpus},
    }
    device = {"name": f"gpu-{index}", "attributes": attributes, "capacity": {"memory": {"value": _MEMORY}}}
    return device | ({"allowMultipleAllocations": True} if node.split == "shares" else {})


def _counters(taken: range) -> Json:
    return {f"memory-slice-{each}": {"value": "1"} for each in taken}


def _devices(node: PlannedNode, index: int) -> list[Json]:
    """A GPU, and each MIG device that could be made of it. Those that overlap use the same counters."""
    whole = _device(node, index)
    if node.split != "partitions":
        return [whole]
    found = [(whole, _SLICES)]
    for profile, (size, starts) in PARTITIONS.items():
        own = {"type": {"string": "mig"}, "profile": {"string": profile}, "parentUUID": whole["attributes"]["uuid"]}
        for start in starts:
            device = {
                "name": f"gpu-{index}-mig-{profile.replace('.', '')}-{start}",
                "attributes": {key: value for key, value in whole["attributes"].items() if key != "uuid"} | own,
                "capacity": {"memory": {"value": f"{size * MEMORY_MIB // len(_SLICES)}Mi"}},
            }
            found.append((device, range(start, start + size)))
    return [
        each | {"consumesCounters": [{"counterSet": whole["name"], "counters": _counters(taken)}]}
        for each, taken in found
    ]


def slices(
    node: PlannedNode,
    run_id: str,
    generation: int,
    broken: Container[int],
    tainted: Container[int],
    apart: bool = False,
) -> list[Json]:
    """From Kubernetes 1.35, devices and the counters that they share must be `apart`."""
    parts: list[Json] = []
    step = 1 if node.split == "partitions" else _PER_SLICE
    for start in range(0, node.gpus, step):
        healthy = (index for index in range(start, min(start + step, node.gpus)) if index not in broken)
        listed = {
            "devices": [
                each | ({"taints": [_TAINT]} if index in tainted else {})
                for index in healthy
                for each in _devices(node, index)
            ]
        }
        counters = {"sharedCounters": [{"name": f"gpu-{start}", "counters": _counters(_SLICES)}]}
        parts += [listed] if step > 1 else [counters, listed] if apart else [counters | listed]
    pool = {"name": node.name, "generation": generation, "resourceSliceCount": len(parts)}
    return [
        {
            "metadata": {"name": f"{node.name}-gpus-{nth}", "labels": {labels.RUN: run_id}},
            "spec": {"driver": labels.DRIVER, "nodeName": node.name, "pool": pool, **part},
        }
        for nth, part in enumerate(parts)
    ]
