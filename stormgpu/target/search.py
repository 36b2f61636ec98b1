"""Finds what a run left on a cluster, whatever its journal says."""

from typing import NamedTuple

from stormgpu.kube import labels
from stormgpu.kube.api import Api, ApiError
from stormgpu.kube.resources import BUILT_IN, NODES, Resource
from stormgpu.rundir.journal import Entry, Made, Role, Step, Uncordon, Untaint
from stormgpu.spec.schedulers import job_kinds, schedulers
from stormgpu.target.sweep import UNLABELLED

MARKS = "nodes"
_OURS = {*BUILT_IN, *(resource for each in schedulers() for resource in each.resources)}
_WORK = (*job_kinds(), "ResourceClaim")


class Leftovers(NamedTuple):
    # The kinds of which some object bears the run's label, and those that controllers make without it.
    labelled: list[Made]
    unlabelled: list[Made]
    marks: list[Entry]
    # The kinds and APIs that could not be listed.
    unseen: list[str]


async def search(api: Api, run_id: str) -> Leftovers:
    labelled, unlabelled, unseen = list[Made](), list[Made](), []
    groups = (await api.get("/apis"))["groups"]
    ours = {each.api_version for each in _OURS}
    for version in ["v1", *(_version(group, ours) for group in groups)]:
        try:
            served = (await api.call("GET", Resource("", version, "").path().rstrip("/"), patience_s=0)).json()
        except ApiError:
            unseen.append(version)
            continue
        for each in served.get("resources", ()):
            resource = Resource(each["kind"], version, each["name"])
            if not {"list", "delete"} <= set(each.get("verbs", ())) or resource.group == "events.k8s.io":
                continue
            try:
                found = await api.items(resource.path(), names_only=True, labelSelector=f"{labels.RUN}={run_id}")
            except ApiError:
                unseen.append(f"{resource.plural}.{resource.group}".rstrip("."))
                continue
            if found or (resource in _OURS and resource.kind in (*_WORK, *UNLABELLED)):
                role: Role = "user" if resource not in _OURS else "work" if resource.kind in _WORK else "setup"
                (labelled if found else unlabelled).append(Made(resource.kind, version, resource.plural, role=role))
    steps = await _marks(api, run_id) if "nodes" not in unseen else []
    marks = [Entry(fault=MARKS, undo="lift the run's cordons and taints", steps=steps)] if steps else []
    return Leftovers(labelled, unlabelled, marks, unseen)


def _version(group: dict[str, list[dict[str, str]]], ours: set[str]) -> str:
    """The server lists the version that it prefers first."""
    versions = [each["groupVersion"] for each in group["versions"]]
    return next((each for each in versions if each in ours), versions[0])


async def _marks(api: Api, run_id: str) -> list[Step]:
    steps: list[Step] = []
    for node in await api.items(NODES.path()):
        name, taints = node["metadata"]["name"], node["spec"].get("taints", ())
        if node["metadata"].get("annotations", {}).get(labels.CORDONED) == run_id:
            steps.append(Uncordon(name))
        if any((each["key"], each.get("value")) == (labels.LOST, run_id) for each in taints):
            steps.append(Untaint(name))
    return steps
