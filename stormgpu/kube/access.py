"""Permissions: asking whether we have them, and the RBAC that grants them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import trio

from stormgpu.kube.api import Api, Json
from stormgpu.kube.resources import Resource

_RBAC = "rbac.authorization.k8s.io"


class Need(NamedTuple):
    """An empty namespace or name stands for any."""

    group: str
    resource: str
    verb: str
    namespace: str = ""
    name: str = ""


def need(resource: Resource, verbs: str, namespace: str | None = None, *, part: str = "", name: str = "") -> set[Need]:
    plural = f"{resource.plural}/{part}" if part else resource.plural
    return {Need(resource.group, plural, verb, namespace or "", name) for verb in verbs.split()}


def _least(needs: Iterable[Need]) -> list[Need]:
    every = set(needs)
    return sorted(each for each in every if each == (wide := Need(*each[:3])) or wide not in every)


async def missing(api: Api, needs: Iterable[Need]) -> list[Need]:
    denied = []

    async def ask(each: Need) -> None:
        resource, _, part = each.resource.partition("/")
        attributes = each._asdict() | {"resource": resource, "subresource": part}
        review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview"}
        body = {**review, "spec": {"resourceAttributes": attributes}}
        reply = await api.call("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", body)
        if not reply.json()["status"]["allowed"]:
            denied.append(each)

    async with trio.open_nursery() as nursery:
        for each in _least(needs):
            nursery.start_soon(ask, each)
    return sorted(denied)


def _verbs(needs: Iterable[Need]) -> dict[Need, list[str]]:
    verbs = defaultdict(list)
    for each in _least(needs):
        verbs[each._replace(verb="")].append(each.verb)
    return verbs


def in_words(needs: Iterable[Need]) -> list[str]:
    return [
        f"{', '.join(verbs)} {each.resource}{f'.{each.group}' if each.group else ''} {each.name}".strip()
        + (f" in {each.namespace}" if each.namespace else "")
        for each, verbs in _verbs(needs).items()
    ]


def rbac(needs: Iterable[Need], namespace: str, name: str, *, purpose: str = "") -> Iterator[Json]:
    """A service account, and the roles that give it exactly these. Those of another `purpose` stand beside them."""
    yield {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": namespace}}
    rules: dict[str, list[Json]] = defaultdict(list)
    for each, verbs in _verbs(needs).items():
        only = {"resourceNames": [each.name]} if each.name else {}
        rules[each.namespace].append({"apiGroups": [each.group], "resources": [each.resource], **only, "verbs": verbs})
    for scope, granted in sorted(rules.items()):
        kind = "Role" if scope else "ClusterRole"
        metadata = {"name": f"{namespace}:{name}:{purpose}".rstrip(":"), **({"namespace": scope} if scope else {})}
        yield {"apiVersion": f"{_RBAC}/v1", "kind": kind, "metadata": metadata, "rules": granted}
        yield {
            "apiVersion": f"{_RBAC}/v1",
            "kind": f"{kind}Binding",
            "metadata": metadata,
            "roleRef": {"apiGroup": _RBAC, "kind": kind, "name": metadata["name"]},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
        }
