"""Takes back all that a run did to a user's cluster, from its journal alone."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import trio

from stormgpu.errors import ToolError
from stormgpu.kube import labels
from stormgpu.kube.api import MERGE_PATCH, Api, Json
from stormgpu.kube.resources import Resource
from stormgpu.rundir.journal import Command, Entry, Journal, Made
from stormgpu.schedulers.manifests import Place, made_by
from stormgpu.spec.names import prefix_of
from stormgpu.target.undo import Hands

_AT_ONCE = 16
# How long nothing may go before finalizers are taken off, by role, and before we give up.
_STALL_S = {"work": 10, "setup": 10, "user": 120}
_GIVE_UP_S = 300


class _Left(NamedTuple):
    made: Made
    metadata: Json

    @property
    def path(self) -> str:
        resource = Resource(self.made.kind, self.made.api_version, self.made.plural)
        return Place(resource, self.metadata.get("namespace"), self.metadata["name"]).path


class Sweep:
    def __init__(self, api: Api, run_id: str, journal: Journal, say: Callable[[str], None]) -> None:
        self._api, self._run_id, self._journal, self._say = api, run_id, journal, say
        self._prefix = prefix_of(run_id)
        self._made = list(dict.fromkeys(made for entry in journal.read() for made in entry.made))
        # Its pods were on simulated nodes, which may no longer be there to confirm that they have stopped.
        self._simulated = any(made.kind == "Node" and made.role == "setup" for made in self._made)
        self._seen: set[str] = set()

    async def clean(self, env: Mapping[str, str], commands: bool) -> int:
        """Returns how many objects were removed. What cannot be undone does not keep the rest from being."""
        problems = []
        hands = Hands(self._api, self._run_id, env)
        for entry in self._journal.unhealed():
            self._say(f"Healing {entry.fault}: {entry.undo}")
            failed = []
            for step in entry.steps:
                if isinstance(step, Command):
                    self._say(f"  {'' if commands else 'skipped: '}{shlex.join(step.words)}")
                    if not commands:
                        continue
                try:
                    await hands.undo(step)
                except ToolError as error:
                    failed.append(f"{entry.fault}: {error}")
            problems += failed
            if not failed:
                self._note(Entry(fault=entry.fault, healed=True))
        # Work is looked for again at the end, since a create may have been on its way when the load stopped.
        for work in (True, False, True):
            try:
                await self._remove([made for made in self._made if (made.role == "work") == work])
            except ToolError as error:
                problems.append(str(error))
        if problems:
            raise ToolError("; ".join(dict.fromkeys(problems)))
        return len(self._seen)

    def _note(self, entry: Entry) -> None:
        try:
            self._journal.append(entry)
        except ToolError as error:
            self._say(f"Warning: {error}")

    async def _remove(self, kinds: list[Made]) -> None:
        fewest, moved_at, said_at = None, trio.current_time(), trio.current_time()
        while left := [each for made in kinds for each in await self._list(made)]:
            now = trio.current_time()
            self._seen.update(each.metadata["uid"] for each in left)
            if fewest is None or len(left) < fewest:
                fewest, moved_at = len(left), now
            if now - moved_at > _GIVE_UP_S:
                raise ToolError(f"{len(left):,} objects will not go, such as {left[0].path}")
            if now - said_at > 15:
                said_at = now
                self._say(f"Waiting for {len(left):,} objects to go, such as {left[0].path}")
            waiting = iter(left)
            async with trio.open_nursery() as nursery:
                for _ in range(_AT_ONCE):
                    nursery.start_soon(self._press_all, waiting, now - moved_at)
            await trio.sleep(0.3)

    async def _list(self, made: Made) -> list[_Left]:
        path = Resource(made.kind, made.api_version, made.plural).path(made.namespace)
        # Controllers copy no label to these, so they are known by their names.
        unlabelled = made.kind in ("Workload", "PodGroup", "Event") and made.role != "user"
        query = {} if unlabelled else {"labelSelector": f"{labels.RUN}={self._run_id}"}
        return [
            _Left(made, each["metadata"])
            for each in await self._api.items(path, names_only=True, **query)
            if made_by(each, self._run_id)
            or (unlabelled and self._prefix in f"{each['metadata'].get('namespace')}/{each['metadata']['name']}")
        ]

    async def _press_all(self, waiting: Iterator[_Left], stalled_s: float) -> None:
        for each in waiting:
            await self._press(each, stalled_s)

    async def _press(self, left: _Left, stalled_s: float) -> None:
        metadata, kind = left.metadata, left.made.kind
        options: Json = {"propagationPolicy": "Background", "preconditions": {"uid": metadata["uid"]}}
        grace_s = metadata.get("deletionGracePeriodSeconds", 0)
        at_once = {"gracePeriodSeconds": 0} if kind == "Pod" and self._simulated else {}
        if "deletionTimestamp" not in metadata or (at_once and grace_s):
            await self._api.call("DELETE", left.path, options | at_once, allow=(404, 409))
        elif stalled_s > _STALL_S[left.made.role] + grace_s:
            if metadata.get("finalizers"):
                patch = {"metadata": {"uid": metadata["uid"], "finalizers": None}}
                await self._api.call("PATCH", left.path, patch, content_type=MERGE_PATCH, allow=(404, 409))
            elif grace_s:
                await self._api.call("DELETE", left.path, options | {"gracePeriodSeconds": 0}, allow=(404, 409))
            elif kind == "Namespace":
                await self._finalize(left.path)

    async def _finalize(self, path: str) -> None:
        """One aggregated API that is down keeps every namespace from going, even once it is empty."""
        if namespace := await self._api.find(path):
            said = {each["type"]: each["status"] for each in namespace["status"].get("conditions", ())}
            if (said.get("NamespaceDeletionDiscoveryFailure"), said.get("NamespaceContentRemaining")) == (
                "True",
                "False",
            ):
                await self._api.call("PUT", f"{path}/finalize", {**namespace, "spec": {}}, allow=(404, 409))
