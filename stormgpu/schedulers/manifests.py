"""Objects that the user wrote: a profile's `manifests`, and those of an `apply` fault."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

import trio

from stormgpu.errors import InputError
from stormgpu.kube import labels
from stormgpu.kube.api import APPLY_PATCH, Api, ApiError, Json
from stormgpu.kube.merge import merged
from stormgpu.kube.resources import Resource
from stormgpu.spec.profile import Profile

# An earlier manifest may have defined the kind a moment ago.
_DISCOVERY_S = 3


class Place(NamedTuple):
    resource: Resource
    namespace: str | None
    name: str

    @property
    def path(self) -> str:
        return self.resource.path(self.namespace and quote(self.namespace, safe=""), quote(self.name, safe=":"))


class Applied(NamedTuple):
    place: Place
    body: Json
    # Its file, line, kind and name.
    where: str


def filled(value: Any, words: Mapping[str, str]) -> Any:
    """With each `${word}` in its text replaced."""
    if isinstance(value, dict):
        return {filled(key, words): filled(item, words) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, words) for item in value]
    for word, text in words.items() if isinstance(value, str) else ():
        value = value.replace(f"${{{word}}}", text)
    return value


def labelled(written: Json, run_id: str, words: Mapping[str, str]) -> Json:
    return merged(filled(written, words), {"metadata": {"labels": {labels.RUN: run_id}}})


async def apply(api: Api, profile: Profile, prefix: str, run_id: str, *, shared: bool) -> list[Applied]:
    applied = []
    for index, written in enumerate(profile.manifests):
        body = labelled(written, run_id, {"prefix": prefix})
        where = f"{profile.origin('manifests', index)}: {written['kind']} {written['metadata']['name']}"
        try:
            await put(api, place := await locate(api, body), body, only_for=run_id if shared else None)
        except ApiError as error:
            raise InputError(f"{where}: {str(error).partition(' failed: ')[2] or error}") from error
        applied.append(Applied(place, body, where))
    return applied


async def put(api: Api, place: Place, body: Json, *, only_for: str | None) -> None:
    """Server-side, so one that names an existing object adds to it. With `only_for`, that must be the run's own."""
    if only_for:
        if not (found := await api.find(place.path)):
            await api.ensure(place.resource, merged(body, {"metadata": {"namespace": place.namespace}}))
            return
        if not made_by(found, only_for):
            raise ApiError("it exists already, and stormgpu changes nothing that it did not make")
    query = "fieldManager=stormgpu-manifests&force=true&fieldValidation=Strict"
    await api.call("PATCH", f"{place.path}?{query}", body, content_type=APPLY_PATCH, patience_s=_DISCOVERY_S)


def made_by(found: Json, run_id: str) -> bool:
    return bool(found["metadata"].get("labels", {}).get(labels.RUN) == run_id)


async def locate(api: Api, body: Json, patience_s: float = _DISCOVERY_S) -> Place:
    version, kind, metadata = quote(body["apiVersion"]), body["kind"], body["metadata"]
    give_up = trio.current_time() + patience_s
    while True:
        for each in (await api.find(Resource("", version, "").path().rstrip("/")) or {}).get("resources", []):
            if each["kind"] == kind and "/" not in each["name"]:
                namespace = str(metadata.get("namespace") or "default") if each["namespaced"] else None
                return Place(Resource(kind, version, each["name"]), namespace, metadata["name"])
        if trio.current_time() >= give_up:
            raise ApiError(f"this cluster has no kind {kind} in {body['apiVersion']}")
        await trio.sleep(0.1)


def guess(body: Json) -> Place:
    """Where an object would be by convention, for when there is no cluster to ask."""
    kind = body["kind"].lower()
    if kind.endswith("chaos"):
        plural = kind
    elif kind.endswith("y") and kind[-2:-1] not in "aeiou":
        plural = f"{kind[:-1]}ies"
    else:
        plural = f"{kind}es" if kind.endswith(("s", "x", "ch", "sh")) else f"{kind}s"
    return Place(
        Resource(body["kind"], body["apiVersion"], plural), body["metadata"].get("namespace"), body["metadata"]["name"]
    )
