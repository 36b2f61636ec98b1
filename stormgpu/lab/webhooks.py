"""An add-on's webhooks, pointed at a port on loopback in place of its Service."""

import base64
from collections.abc import Callable
from pathlib import Path

from stormgpu.kube.api import Json
from stormgpu.kube.resources import MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, Resource
from stormgpu.lab.credentials import Authority
from stormgpu.lab.release import Addon
from stormgpu.lab.wiring import url


def client(ca: Authority, port: int, path: str) -> Json:
    return {"url": url(port) + path, "caBundle": base64.b64encode(Path(ca.file).read_bytes()).decode()}


def subjects(hook: Json) -> set[tuple[str, str]]:
    """The API group and the plural of each kind that it sees."""
    return {(group, plural) for rule in hook["rules"] for group in rule["apiGroups"] for plural in rule["resources"]}


def on_loopback(
    name: str, addon: Addon, ca: Authority, port: int, changed: Callable[[Json], Json | None]
) -> list[tuple[Resource, Json]]:
    """`changed` leaves a hook out with None. Under their usual names, the add-on could replace our CA in them."""
    found = []
    for resource in (MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS):
        kept = filter(None, (changed(hook) for each in addon.of_kind(resource.kind) for hook in each["webhooks"]))
        hooks = [hook | {"clientConfig": client(ca, port, hook["clientConfig"]["service"]["path"])} for hook in kept]
        found.append((resource, {"metadata": {"name": f"stormgpu-{name}"}, "webhooks": hooks}))
    return found
