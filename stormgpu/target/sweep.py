"""Removes the objects that a run made on a user's cluster."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import trio

from stormgpu.errors import ToolError
from stormgpu.kube import labels
from stormgpu.kube.api import MERGE_PATCH, Api, Json
from stormgpu.kube.resources import Resource
from stormgpu.rundir.journal import Made
from stormgpu.schedulers.manifests import Place, made_by
from stormgpu.spec.names import prefix_of
from stormgpu.spec.schedulers import group_kinds, schedulers

_AT_ONCE = 16
# How long nothing may go before an object counts as stuck, by role, and before we give up.
_STALL_S = {"work": 10, "setup": 10, "user": 120}
_GIVE_UP_S = 300
# By a kind that shows which scheduler is under test, the finalizers that guard nothing but its own books. Any other
# may stand for something outside the cluster.
_FINALIZERS = {
    (each.group.api_version, each.group.kind): each.finalizer for each in schedulers() if each.group and each.finalizer
}
_JOB_FINALIZER = "batch.kubernetes.io/job-tracking"
# This one keeps a device from being handed out again, which is safe to ignore only if the device is simulated.
_CLAIM_FINALIZER = "resource.kubernetes.io/delete-protection"
UNLABELLED = (*group_kinds(), "Event")


class _Found(NamedTuple):
    made: Made
    metadata: Json

    @property
    def path(self) -> str:
        resource = Resource(self.made.kind, self.made.api_version, self.made.plural)
        return Place(resource, self.metadata.get("namespace"), self.metadata["name"]).path

    def __str__(self) -> str:
        return f"{self.made.kind} {'/'.join(filter(None, (self.metadata.get('namespace'), self.metadata['name'])))}"


class Sweep:
    def __init__(self, api: Api, run_id: str, made: list[Made], say: Callable[[str], None]) -> None:
        self._api, self._run_id, self._made, self._say = api, run_id, made, say
        self._prefix = prefix_of(run_id)
        self._simulated: set[str] = set()
        self._seen: set[str] = set()
        # By UID, those that were told to go and that we will not force, each with what holds it.
        self._held: dict[str, tuple[_Found, str]] = {}

    async def remove(self) -> int:
        """Returns how many objects went, once it has seen that none is left."""
        problems = []
        # All is looked for again at the end, since a create may have been on its way when the load stopped.
        for roles in (["work"], ["setup", "user"], list(_STALL_S)):
            try:
                await self._remove([made for made in self._made if made.role in roles])
            except ToolError as error:
                problems.append(str(error))
        if held := [f"{each} ({why})" for each, why in self._held.values()]:
            problems.append(f"{len(held):,} objects are left: {', '.join(held[:5])}{', ...' * (len(held) > 5)}")
        if problems:
            raise ToolError("; ".join(dict.fromkeys(problems)))
        return len(self._seen)

    async def _remove(self, kinds: list[Made]) -> None:
        fewest, moved_at, said_at = None, trio.current_time(), trio.current_time()
        for made in self._made if not self._simulated else ():
            if made.kind == "Node":
                self._simulated |= {each.metadata["name"] for each in await self._list(made)}
        while left := await self._still_going(kinds):
            now = trio.current_time()
            self._seen.update(each.metadata["uid"] for each in left)
            if fewest is None or len(left) < fewest:
                fewest, moved_at = len(left), now
            if now - moved_at > _GIVE_UP_S:
                self._held |= {each.metadata["uid"]: (each, "it will not go") for each in left}
                return
            if now - said_at > 15:
                said_at = now
                self._say(f"Waiting for {len(left):,} objects to go, such as {left[0]}")
            waiting = iter(left)
            async with trio.open_nursery() as nursery:
                for _ in range(_AT_ONCE):
                    nursery.start_soon(self._press_all, waiting, now - moved_at)
            await trio.sleep(0.3)

    async def _still_going(self, kinds: list[Made]) -> list[_Found]:
        found = {each.metadata["uid"]: each for made in kinds for each in await self._list(made)}
        self._held = {uid: each for uid, each in self._held.items() if uid in found or each[0].made not in kinds}
        return [each for uid, each in found.items() if uid not in self._held]

    async def _list(self, made: Made) -> list[_Found]:
        path = Resource(made.kind, made.api_version, made.plural).path(made.namespace)
        # Controllers copy no label to these, so they are known by their names.
        unlabelled = made.kind in UNLABELLED and made.role != "user"
        query = {} if unlabelled else {"labelSelector": f"{labels.RUN}={self._run_id}"}
        return [
            _Found(made, each["metadata"])
            for each in await self._api.items(path, names_only=True, **query)
            if made_by(each, self._run_id) or (unlabelled and self._named(made, each["metadata"]))
        ]

    def _named(self, made: Made, metadata: Json) -> bool:
        """Events in the run's own namespaces go with those."""
        if metadata.get("namespace", "").startswith(self._prefix):
            return made.kind != "Event"
        return self._prefix in metadata["name"]

    async def _press_all(self, waiting: Iterator[_Found], stalled_s: float) -> None:
        for each in waiting:
            await self._press(each, stalled_s)

    async def _press(self, found: _Found, stalled_s: float) -> None:
        metadata, kind = found.metadata, found.made.kind
        # What a user's object owns bears no label of ours, so its owner must stay in sight until that has gone.
        policy = "Foreground" if found.made.role == "user" else "Background"
        options: Json = {"propagationPolicy": policy, "preconditions": {"uid": metadata["uid"]}}
        grace_s = metadata.get("deletionGracePeriodSeconds", 0)
        # Simulated nodes may no longer be there to confirm that a pod has stopped. A real one must.
        ours = kind == "Pod" and self._simulated and labels.JOB in metadata.get("labels", {})
        at_once = {"gracePeriodSeconds": 0} if ours else {}
        if "deletionTimestamp" not in metadata or (at_once and grace_s):
            await self._api.call("DELETE", found.path, options | at_once, allow=(404, 409))
        elif stalled_s > _STALL_S[found.made.role] + grace_s:
            await self._unstick(found)

    async def _unstick(self, found: _Found) -> None:
        metadata = found.metadata
        removable = (
            *filter(None, (_FINALIZERS.get((made.api_version, made.kind)) for made in self._made)),
            *(_JOB_FINALIZER for made in self._made if made.kind == "Job"),
            *([_CLAIM_FINALIZER] if self._simulated else []),
        )
        finalizers = metadata.get("finalizers") or []
        others = [each for each in finalizers if not each.startswith(removable)]
        if others != finalizers:
            patch = {"metadata": {"resourceVersion": metadata["resourceVersion"], "finalizers": others or None}}
            await self._api.call("PATCH", found.path, patch, content_type=MERGE_PATCH, allow=(404, 409))
        elif others:
            self._held[metadata["uid"]] = found, f"held by the finalizer {others[0]}"
        elif found.made.kind == "Pod":
            self._held[metadata["uid"]] = found, "its node has not said that it stopped"
        elif found.made.kind != "Namespace":
            return
        elif any(each.metadata.get("namespace") == metadata["name"] for each, _ in self._held.values()):
            self._held[metadata["uid"]] = found, "not empty"
        else:
            await self._finalize(found.path)

    async def _finalize(self, path: str) -> None:
        """One aggregated API that is down keeps every namespace from going, even once it is empty."""
        if namespace := await self._api.find(path):
            said = {each["type"]: each["status"] for each in namespace["status"].get("conditions", ())}
            if (said.get("NamespaceDeletionDiscoveryFailure"), said.get("NamespaceContentRemaining")) == (
                "True",
                "False",
            ):
                await self._api.call("PUT", f"{path}/finalize", {**namespace, "spec": {}}, allow=(404, 409))
