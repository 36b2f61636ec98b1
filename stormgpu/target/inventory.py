"""The GPU nodes of a user's cluster, as a profile's pools. It only reads."""

import re
from collections import Counter
from typing import Any

import msgspec

from stormgpu.errors import ToolError
from stormgpu.kube import labels, objects
from stormgpu.kube.api import Api, open_api
from stormgpu.kube.resources import DEVICE_CLASSES, NODES, SLICES
from stormgpu.spec import names
from stormgpu.spec.quantities import quantity
from stormgpu.spec.site import Site
from stormgpu.spec.workload import NodePool
from stormgpu.target.contact import greet, login_for


async def pools(site: Site) -> list[dict[str, Any]]:
    async with open_api(login_for(site)) as api:
        await greet(api, site.context)
        nodes = [msgspec.convert(each, objects.Node) for each in await api.items(NODES.path())]
        served = await served_gpus(api)
        devices = served if served or any(map(_gpus, nodes)) else await sliced_gpus(api)
    kinds = Counter(
        _kind(node, gpus, served=bool(served) and not _gpus(node))
        for node in nodes
        if (gpus := _gpus(node) or devices[node.metadata.name])
    )
    if not kinds:
        raise ToolError(f"none of the {len(nodes)} nodes of {site.context} offers {labels.GPU}", "Leave out --context.")
    found: dict[str, dict[str, Any]] = {}
    for (pool, *size), count in kinds.most_common():
        name = pool if pool not in found else f"{pool}-kind{len(found)}"
        found[name] = {"pool": name, "count": count, **dict(size)}
    return list(found.values())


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


def _gpus(node: objects.Node) -> int:
    return int(quantity(node.status.allocatable.get(labels.GPU, "0")))


def _kind(node: objects.Node, gpus: int, *, served: bool) -> tuple[Any, ...]:
    """Alike nodes differ by a little memory, so that is rounded down."""
    offers = {key: quantity(node.status.allocatable.get(key, "0")) for key in ("cpu", "memory", "pods")}
    pool = re.sub(r"[^a-z0-9]+", "-", node.pool.lower())[: names.POOL.max_length - 10].strip("-")
    size = {
        "gpus": gpus,
        "cpu": f"{offers['cpu']:g}",
        "memory": f"{int(offers['memory']) >> 30}Gi",
        "model": node.metadata.labels.get(labels.GPU_MODEL) or NodePool().model,
        "max_pods": max(1, int(offers["pods"])),
        **({"served_by": "dra"} if served else {}),
    }
    return pool or NodePool().pool, *size.items()
