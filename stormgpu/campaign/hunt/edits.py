"""What an operator could do to the objects of a case. Nothing here knows one kind or field from another."""

import functools
import json
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, get_args

from stormgpu.campaign.hunt.cases import Document, seconds
from stormgpu.campaign.hunt.trials import Trial
from stormgpu.kube import labels
from stormgpu.kube.api import Json
from stormgpu.spec.faults import Propagation
from stormgpu.spec.schedulers import job_kinds

# Without these no job could be submitted, whatever the scheduler.
_PLUMBING = ("Namespace", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")
# A pod's template is the job's own business.
_OPAQUE = ("template", "selector", "containers", "metadata", "status", "kind", "apiVersion")


class Editable(NamedTuple):
    kind: str
    name: str
    tenant: str | None
    body: Json
    # When it can be expected to exist.
    from_s: float
    to_s: float

    def action(self, verb: str, at_s: float) -> Document:
        whose = {"tenant": self.tenant} if self.tenant else {}
        return {"at": seconds(at_s), "kind": f"object-{verb}", "object": f"{self.kind}/{self.name}", **whose}


def _targets(parent: Trial, span_s: float) -> Iterator[Editable]:
    adapter, sights = parent.case.adapter, parent.sights
    tenants = {namespace: tenant for tenant, namespace in adapter.namespaces.items()}
    for resource, body in adapter.setup():
        if resource.kind not in _PLUMBING:
            general = json.loads(json.dumps(resource.typed(body)).replace(adapter.prefix, "${prefix}"))
            del general["metadata"]["labels"][labels.RUN]
            name = general["metadata"]["name"].removeprefix("${prefix}-")
            yield Editable(resource.kind, name, tenants.get(body["metadata"].get("namespace")), general, 0.5, span_s)
    for job, (due_s, started_s, end_s) in sights.lives.items():
        for kind in (each for each in job_kinds() if each in sights.samples):
            if (from_s := started_s if kind == "Pod" else due_s + 0.3) is not None and from_s < min(end_s, span_s):
                yield Editable(kind, job, None, sights.samples[kind], from_s, min(end_s, span_s))


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value, by its JSON pointer."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key not in _OPAQUE:
                yield from leaves(inner, f"{path}/{key.replace('~', '~0').replace('/', '~1')}")
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from leaves(inner, f"{path}/{index}")
    elif value is not None:
        yield path, value


def _steps(target: Editable, peers: list[Editable]) -> list[Json]:
    """A number is changed, a truth is denied, and a text is removed or takes that of another object."""
    steps: list[Json] = []
    others = [leaf for peer in peers for leaf in leaves(peer.body)] if target.kind not in job_kinds() else []
    for path, value in leaves(target.body):
        if isinstance(value, bool):
            new: list[Any] = [not value, value]
        elif str(value).isdecimal():
            new = [type(value)(each) for each in sorted({0, int(value) // 2, int(value) + 1, 2 * int(value)})]
            new = [each for each in new if each != value]
        else:
            new = sorted({str(other) for where, other in others if where == path and other != value})
            steps += [{"op": "remove", "path": path}] if new else []
        steps += [{"op": "replace", "path": path, "value": each} for each in new]
    return steps


def edits(parent: Trial, span_s: float, rng: random.Random) -> Iterator[tuple[str, Callable[[], list[Document]]]]:
    """For each verb and kind, what makes such actions."""
    by_kind: dict[str, list[Editable]] = {}
    for target in _targets(parent, span_s):
        by_kind.setdefault(target.kind, []).append(target)

    def aim(kind: str) -> tuple[Editable, float]:
        target = rng.choice(by_kind[kind])
        return target, round(rng.triangular(target.from_s, target.to_s, target.from_s), 1)

    def delete(kind: str, propagation: str) -> list[Document]:
        target, at_s = aim(kind)
        return [target.action("delete", at_s) | ({"propagation": propagation} if propagation != "Background" else {})]

    def recreate(kind: str) -> list[Document]:
        target, at_s = aim(kind)
        again = {"at": seconds(at_s + rng.choice((0.5, 3))), "kind": "object-create", "manifest": target.body}
        return [target.action("delete", at_s), again]

    def patch(kind: str) -> list[Document]:
        target, at_s = aim(kind)
        steps = _steps(target, by_kind[kind])
        return [target.action("patch", at_s) | {"patch": [rng.choice(steps)]}] if steps else []

    for kind in by_kind:
        for propagation in get_args(Propagation) if kind in parent.sights.owners else ["Background"]:
            yield f"delete {kind} {propagation}", functools.partial(delete, kind, propagation)
        yield f"patch {kind}", functools.partial(patch, kind)
        if kind not in job_kinds():
            yield f"recreate {kind}", functools.partial(recreate, kind)
