"""A recording: a run with no plan, that only reads, and that can go on for as long as it is left to."""

import importlib.metadata
import math
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import trio

from stormgpu.capture import owners
from stormgpu.capture.gpus import frames
from stormgpu.capture.gpus.collector import Collector
from stormgpu.capture.recorder import Recorder, event_row
from stormgpu.capture.writer import CaptureWriter
from stormgpu.engine.run import new_id
from stormgpu.errors import InputError, ToolError
from stormgpu.judge.history import span
from stormgpu.kube import labels, objects
from stormgpu.kube.api import Api, open_api
from stormgpu.kube.leaders import without_other_leases
from stormgpu.kube.resources import Resource
from stormgpu.kube.watch import Change
from stormgpu.redaction.objects import allowed_part
from stormgpu.rundir import chapters
from stormgpu.rundir.directory import RunDir, claim
from stormgpu.rundir.manifest import FORMAT, Component, Manifest, Recorded, Source, UsersCluster
from stormgpu.schedulers import containers
from stormgpu.spec.profile import Profile
from stormgpu.spec.schedulers import job_kinds
from stormgpu.spec.site import Site, Telemetry
from stormgpu.target import observation
from stormgpu.target.contact import greet, identify, login_for

_VOUCH_EVERY_S = 1.0
_OUTAGE_STEP_S = 10.0
_CATCH_UP_S = 5
# It stops with this much of the disk free, or a twentieth of a small one.
_SPARE_BYTES = 1 << 30


class Recording:
    def __init__(
        self, site: Site, telemetry: Telemetry, out: Path | None, retain_s: float | None, say: Callable[[str], None]
    ) -> None:
        self._site, self._telemetry, self._retain_s, self._say = site, telemetry, retain_s, say
        self._id = new_id()
        self.directory = RunDir(out or Path("runs") / self._id)
        # All that exists now, by kind and API group and then by UID: what a new chapter begins with.
        self._state: dict[tuple[str, str], dict[str, Change]] = {}
        self._holders: dict[str, str] = {}
        self._complained = self._disk_full = False
        self._going = trio.CancelScope()

    def stop(self) -> None:
        self._going.cancel()

    async def execute(self, command: list[str], for_s: float | None) -> None:
        earlier = self._earlier()
        async with open_api(login_for(self._site)) as api:
            contact = await greet(api, self._site.context)
            found = await observation.survey(api, contact, self._telemetry)
            api.entitled = True
            cluster = UsersCluster(
                site=self._site,
                server=api.pool.login.endpoint.url,
                uid=await identify(api),
                identity=contact.identity,
                tolerations=containers.tolerations(Profile(name="").pod, found.gpu.resource),
            )
            if earlier and earlier.cluster and earlier.cluster.uid != cluster.uid:
                raise InputError(
                    f"{self.directory.path} is a recording of another cluster, at {earlier.cluster.server}",
                    "Choose another --out.",
                )
            if not earlier:
                claim(self.directory.path)
            with self.directory.in_use():
                self._manifest = self._described(earlier, command, cluster, found, contact.version)
                self._say(self._retention(earlier))
                await self._record(api, found, for_s)
        if self._disk_full:
            raise ToolError(
                f"the recording was stopped, since the disk of {self.directory.path} is nearly full",
                "All that was recorded is there. Free some space or give --retain, and run the command again.",
            )

    def _retention(self, earlier: Manifest | None) -> str:
        if self._retain_s:
            return f"Keeping the last {span(self._retain_s)} of history, and deleting what is older"
        before_s = earlier and earlier.recording and earlier.recording.retain_s
        return "Keeping all history" + (f"; last time --retain kept {span(before_s)}" if before_s else "")

    def _earlier(self) -> Manifest | None:
        if not (self.directory.path / "manifest.json").exists():
            return None
        manifest = self.directory.read_manifest()
        if not manifest.recording:
            raise InputError(f"{self.directory.path} holds a run, and no recording", "Choose another --out.")
        return manifest

    def _described(
        self,
        earlier: Manifest | None,
        command: list[str],
        cluster: UsersCluster,
        found: observation.Observable,
        version: str,
    ) -> Manifest:
        before = earlier.recording if earlier and earlier.recording else Recorded(schedulers=[])
        schedulers = [each for each in observation.SCHEDULERS if each in (*found.schedulers, *before.schedulers)]
        return Manifest(
            format=FORMAT,
            id=earlier.id if earlier else self._id,
            stormgpu=importlib.metadata.version("stormgpu"),
            command=command,
            profile=Profile(name="recording", scheduler=schedulers[0], nodes=[], gpu=found.gpu),
            seed=0,
            scheduler=schedulers[0],
            promises=["capacity", "quota", *(["devices"] if "dra" in schedulers else [])],
            watched=[resource.kind for resource in found.resources],
            related=found.related,
            namespaces={},
            planned_jobs=0,
            simulated_nodes=found.simulated,
            cluster=cluster,
            recording=Recorded(schedulers=schedulers, retain_s=self._retain_s),
            components={"apiserver": Component(version=version)},
            sources=earlier.sources if earlier else {},
            started_at=earlier.started_at if earlier else None,
            end_s=earlier.end_s if earlier else None,
        )

    async def _record(self, api: Api, found: observation.Observable, for_s: float | None) -> None:
        manifest, skew_s = self._manifest, self._manifest.profile.watch_skew_s
        self.directory.write_manifest(manifest)
        self._chapter = chapters.next_name(self.directory, manifest)
        self._writer = writer = CaptureWriter(self.directory, self._chapter)
        self._owners = owners.Owners(api, self._record_owners, self._say)
        watches = [(resource, None) for resource in found.resources]
        self._recorder = recorder = Recorder(api, writer, watches, self._hear, self._sift, skew_s)
        collector = Collector(self._telemetry, writer, api, self._say)
        try:
            await self._begin()
            async with trio.open_nursery() as nursery:
                for task in (recorder.follow, self._owners.look_up, collector.collect):
                    nursery.start_soon(task)
                nursery.start_soon(writer.keep_flushed, manifest.watched, skew_s)
                with self._going, trio.move_on_after(math.inf if for_s is None else for_s):
                    await self._keep_house()
                await recorder.catch_up(_CATCH_UP_S)
                manifest.end_s, manifest.ended = writer.now(), "stopped"
                nursery.cancel_scope.cancel()
        finally:
            writer.close()
        manifest.sources[self._chapter].rows = writer.rows()
        self.directory.write_manifest(manifest)

    async def _begin(self) -> None:
        manifest, writer = self._manifest, self._writer
        if manifest.started_at is None or manifest.end_s is None:
            await self._recorder.snapshot()
            writer.start()
            manifest.started_at = writer.started_at
            self._say(f"Recording {', '.join(manifest.watched)} into {self.directory.path}")
        else:
            writer.resume(manifest.started_at, manifest.end_s)
            reason = "the recorder was not running"
            await self._recorder.snapshot((manifest.end_s, reason))
            if self._telemetry:
                writer.gap(frames.KIND, manifest.end_s, reason)
            self._say(f"Resuming {self.directory.path}, after a gap of {writer.now() - manifest.end_s:,.0f} s")
        assert manifest.recording
        if manifest.profile.gpu.resource != labels.GPU:
            self._say(f"No node offers {labels.GPU}, so each {manifest.profile.gpu.resource} counts as a GPU")
        self._say(f"Schedulers found: {', '.join(manifest.recording.schedulers)}")
        manifest.sources[self._chapter] = Source(from_s=writer.now() if manifest.sources else 0)
        self._vouch()

    async def _keep_house(self) -> None:
        length_s = chapters.length_s(self._retain_s)
        while not self._disk_full:
            await trio.sleep(_VOUCH_EVERY_S)
            disk = shutil.disk_usage(self.directory.path)
            self._disk_full = disk.free < min(_SPARE_BYTES, disk.total / 20)
            self._writer.keep_up_with(time.time())
            if self._writer.now() - self._manifest.sources[self._chapter].from_s >= length_s:
                self._turn_page()
            self._vouch()

    def _vouch(self) -> None:
        """Readers stop at `end_s`. While a watch is down it moves on only now and then, with the gap so far."""
        manifest, now = self._manifest, self._writer.now()
        kind, down_s = self._recorder.longest_outage()
        if not kind or now - (manifest.end_s or 0) >= _OUTAGE_STEP_S:
            self._recorder.note_outages(manifest.end_s or 0)
            manifest.end_s = now
            if kind and not self._complained:
                self._say(f"Warning: the watch of {kind} has been down for {down_s:.0f} s; see the view `requests`")
            self._complained = bool(kind)
        self._writer.flush()
        manifest.sources[self._chapter].rows = self._writer.rows()
        self.directory.write_manifest(manifest)

    def _turn_page(self) -> None:
        manifest, writer, now = self._manifest, self._writer, self._writer.now()
        chapters.expire(self.directory, manifest, (manifest.end_s or 0) - (self._retain_s or math.inf))
        writer.close()
        manifest.sources[self._chapter].rows = writer.rows()
        self._chapter = chapters.next_name(self.directory, manifest)
        writer.tables = self.directory.capture_writers(self._chapter)
        state = {key: list(changes.values()) for key, changes in self._state.items()}
        owned = (each for (kind, _), changes in state.items() if kind in job_kinds() for each in changes)
        for (kind, group), changes in {**state, (owners.KIND, owners.GROUP): self._owners.keep_those_of(owned)}.items():
            for _, who, raw in changes:
                writer.tables["state"].append(event_row(now, kind, group, ("ADDED", who, raw), True))
        manifest.sources[self._chapter] = Source(from_s=now)

    def _sift(self, kind: str, changes: list[Change], listed: bool) -> list[Change]:
        """Of a lease, only a change of hands is kept."""
        changes = without_other_leases(kind, changes)
        if kind != "Lease":
            return changes
        kept = []
        for change in changes:
            holder = objects.decode_lease(change[2]).spec.holder_identity
            if listed or change[0] != "MODIFIED" or self._holders.get(change[1].uid) != holder:
                kept.append(change)
            self._holders[change[1].uid] = holder
        return kept

    def _hear(self, resource: Resource, changes: list[Change], complete: bool) -> None:
        kind, group = resource.kind, resource.group
        if kind == "Event":
            return
        state = self._state[kind, group] = {} if complete else self._state[kind, group]
        for change in changes:
            if change[0] == "DELETED":
                state.pop(change[1].uid, None)
            else:
                state[change[1].uid] = change[0], change[1], allowed_part(kind, change[2])
        if kind in job_kinds():
            self._owners.hear(changes)

    def _record_owners(self, changes: list[Change]) -> None:
        for change in changes:
            self._writer.tables["events"].append(
                event_row(self._writer.now(), owners.KIND, owners.GROUP, change, False)
            )
