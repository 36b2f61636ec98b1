"""The GPU nodes of a user's cluster, as a profile's pools. It only reads."""

import json
import re
from collections import Counter
from typing import Any

import msgspec

from stormgpu.errors import ToolError
from stormgpu.kube import labels, objects
from stormgpu.kube.api import Api
from stormgpu.kube.resources import DEVICE_CLASSES, NODES, SLICES
from stormgpu.spec import names
from stormgpu.spec.gpus import GpuNames, names_on, stand_for_gpus
from stormgpu.spec.quantities import quantity
from stormgpu.spec.workload import PASSING_TAINTS, NodePool

# What every simulated node has by itself.
_SIMULATED_LABELS = "stormgpu.io/", labels.HOSTNAME, "kubernetes.io/os"


async def pools(api: Api, context: str, mentioned: str) -> tuple[list[dict[str, Any]], GpuNames]:
    """They keep the labels whose keys are `mentioned`, and a node that has one of those counts even without GPUs."""
    nodes = [msgspec.convert(each, objects.Node) for each in await api.items(NODES.path())]
    served = await served_gpus(api)
    gpu = GpuNames() if served else names_on((each.metadata.labels, each.status.allocatable) for each in nodes)

    def offered(node: objects.Node) -> int:
        return int(quantity(node.status.allocatable.get(gpu.resource, "0")))

    devices = served if served or any(map(offered, nodes)) else await sliced_gpus(api)
    if not any(offered(node) or devices[node.metadata.name] for node in nodes):
        raise ToolError(f"none of the {len(nodes)} nodes of {context} offers {labels.GPU}", "Leave out --context.")
    kinds = Counter[str]()
    for node in nodes:
        gpus, extras = offered(node) or devices[node.metadata.name], _extras(node, mentioned, gpu)
        if gpus or "labels" in extras or stand_for_gpus(extras.get("resources", ())):
            kinds[json.dumps(_kind(node, gpus, gpu, served=bool(served and gpus) and not offered(node)) | extras)] += 1
    found: dict[str, dict[str, Any]] = {}
    for kind, count in kinds.most_common():
        size = json.loads(kind)
        name = pool if (pool := size.pop("pool")) not in found else f"{pool}-kind{len(found)}"
        found[name] = {"pool": name, "count": count, **size}
    return list(found.values()), gpu


async def sliced_gpus(api: Api) -> Counter[str]:
    """By node."""
    devices = Counter[str]()
    for spec in (msgspec.convert(each, objects.Slice).spec for each in await api.items(SLICES.path())):
        devices[spec.node_name] += spec.gpus
    return devices


async def served_gpus(api: Api) -> Counter[str]:
    """Those that DRA hands to pods that ask for nvidia.com/gpu. None where we may not look."""
    reply = await api.call("GET", DEVICE_CLASSES.path(), allow=(403, 404))
    classes = reply.json()["items"] if reply.is_success else []
    mapped = any(each["spec"].get("extendedResourceName") == labels.GPU for each in classes)
    visible = mapped and (await api.call("GET", f"{SLICES.path()}?limit=1", allow=(403,))).is_success
    return await sliced_gpus(api) if visible else Counter()


async def device_attributes(api: Api) -> list[str]:
    slices = (msgspec.convert(each, objects.Slice).spec for each in await api.items(SLICES.path()))
    return sorted(
        {name for spec in slices if spec.driver == labels.DRIVER for each in spec.devices for name in each.attributes}
    )


def _kind(node: objects.Node, gpus: int, gpu: GpuNames, *, served: bool) -> dict[str, Any]:
    """Alike nodes differ by a little memory, so that is rounded down."""
    offers = {key: quantity(node.status.allocatable.get(key, "0")) for key in ("cpu", "memory", "pods")}
    pool = re.sub(r"[^a-z0-9]+", "-", node.pool.lower())[: names.POOL.max_length - 10].strip("-")
    return {
        "pool": pool or NodePool().pool,
        "gpus": gpus,
        "cpu": f"{offers['cpu']:g}",
        "memory": f"{int(offers['memory']) >> 30}Gi",
        "model": node.metadata.labels.get(gpu.model_label) or NodePool().model,
        "max_pods": max(1, int(offers["pods"])),
        **({"served_by": "dra"} if served else {}),
    }


def _extras(node: objects.Node, mentioned: str, gpu: GpuNames) -> dict[str, Any]:
    tags = {
        key: value
        for key, value in sorted(node.metadata.labels.items())
        if json.dumps(key) in mentioned and not key.startswith((*_SIMULATED_LABELS, gpu.model_label))
    }
    taints = sorted(
        f"{each.key}{'=' * bool(each.value)}{each.value}:{each.effect}"
        for each in node.spec.taints
        if not each.key.startswith(PASSING_TAINTS)
    )
    offers = {
        name: amount
        for name, text in sorted(node.status.allocatable.items())
        if "/" in name and "kubernetes.io/" not in name and name != gpu.resource and (amount := int(quantity(text)))
    }
    return {key: value for key, value in (("labels", tags), ("taints", taints), ("resources", offers)) if value}
