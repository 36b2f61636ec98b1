"""A node's GPUs as NVIDIA's DRA driver publishes them, with two attributes of our own for topology."""

import functools
import uuid
from collections.abc import Container

from stormgpu.kube import labels
from stormgpu.kube.api import Json
from stormgpu.plan.operations import PlannedNode

# A slice in which a device has a taint may hold no more.
_PER_SLICE = 64
_TAINT = {"key": "stormgpu.io/unhealthy", "effect": "NoExecute"}


def allocated(claim: Json) -> list[int]:
    results = claim.get("status", {}).get("allocation", {}).get("devices", {}).get("results", [])
    return [int(each["device"].removeprefix("gpu-")) for each in results if each["driver"] == labels.DRIVER]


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
    return {"name": f"gpu-{index}", "attributes": attributes, "capacity": {"memory": {"value": "80Gi"}}}


def slices(
    node: PlannedNode, run_id: str, generation: int, broken: Container[int], tainted: Container[int]
) -> list[Json]:
    starts = range(0, node.gpus, _PER_SLICE)
    return [
        {
            "metadata": {"name": f"{node.name}-gpus-{start // _PER_SLICE}", "labels": {labels.RUN: run_id}},
            "spec": {
                "driver": labels.DRIVER,
                "nodeName": node.name,
                "pool": {"name": node.name, "generation": generation, "resourceSliceCount": len(starts)},
                "devices": [
                    _device(node, index) | ({"taints": [_TAINT]} if index in tainted else {})
                    for index in range(start, min(start + _PER_SLICE, node.gpus))
                    if index not in broken
                ],
            },
        }
        for start in starts
    ]
