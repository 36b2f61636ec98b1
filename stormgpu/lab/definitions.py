"""Brings the cluster to the CRDs, webhook rules and configuration of an add-on's version, at the start or later."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from stormgpu.kube.api import MERGE_PATCH, Api, Json
from stormgpu.kube.resources import CRDS, Resource


def terse(schema: Any) -> Any:
    """A CRD without its documentation, which is most of its size and costs the API server seconds."""
    if isinstance(schema, dict):
        return {key: terse(each) for key, each in schema.items() if key != "description" or not isinstance(each, str)}
    return [terse(each) for each in schema] if isinstance(schema, list) else schema


async def apply(api: Api, objects: Sequence[tuple[Resource, Json]], ready: Callable[[], Awaitable[None]]) -> None:
    """All but CRDs wait for `ready`."""
    kinds = [body for resource, body in objects if resource is CRDS]
    for body in kinds:
        await _put(api, CRDS, terse(body))
    await ready()
    for resource, body in objects:
        if resource is not CRDS:
            await _put(api, resource, body)
    for spec in (body["spec"] for body in kinds):
        version = next(each["name"] for each in spec["versions"] if each["storage"])
        await api.await_served(Resource("", f"{spec['group']}/{version}", spec["names"]["plural"]))


async def _put(api: Api, resource: Resource, body: Json) -> None:
    """Versions and webhooks are lists, which a merge patch replaces whole."""
    if not await api.ensure(resource, body):
        path = resource.path(body["metadata"].get("namespace"), body["metadata"]["name"])
        await api.call("PATCH", path, body, content_type=MERGE_PATCH)
