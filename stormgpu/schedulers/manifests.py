"""A profile's own objects."""

from urllib.parse import quote

import msgspec
import trio

from stormgpu.errors import InputError
from stormgpu.kube import labels
from stormgpu.kube.api import APPLY_PATCH, Api, ApiError, Json
from stormgpu.kube.merge import merged
from stormgpu.kube.resources import Resource

# An earlier manifest may have defined the kind a moment ago.
_DISCOVERY_S = 3


async def apply(api: Api, manifests: list[Json], prefix: str, run_id: str) -> None:
    """Server-side, so one that names an object of the adapter's adds to it."""
    for index, written in enumerate(manifests):
        body = msgspec.json.decode(msgspec.json.encode(written).replace(b"${prefix}", prefix.encode()))
        body = merged(body, {"metadata": {"labels": {labels.RUN: run_id}}})
        name = body["metadata"]["name"]
        try:
            resource, namespaced = await _discover(api, body["apiVersion"], body["kind"])
            namespace = quote(str(body["metadata"].get("namespace", "default")), safe="") if namespaced else None
            path = resource.path(namespace, quote(name, safe=""))
            query = "fieldManager=stormgpu-manifests&force=true&fieldValidation=Strict"
            await api.call("PATCH", f"{path}?{query}", body, content_type=APPLY_PATCH, patience_s=_DISCOVERY_S)
        except ApiError as error:
            problem = str(error).partition(" failed: ")[2] or str(error)
            raise InputError(f"manifests, object {index + 1} ({body['kind']} {name}): {problem}") from error


async def _discover(api: Api, api_version: str, kind: str) -> tuple[Resource, bool]:
    version = quote(api_version)
    with trio.move_on_after(_DISCOVERY_S):
        while True:
            reply = await api.call("GET", Resource("", version, "").path().rstrip("/"), allow=(404,))
            for each in reply.json().get("resources", []) if reply.is_success else ():
                if each["kind"] == kind and "/" not in each["name"]:
                    return Resource(kind, version, each["name"]), each["namespaced"]
            await trio.sleep(0.1)
    raise ApiError(f"this cluster has no kind {kind} in {api_version}")
