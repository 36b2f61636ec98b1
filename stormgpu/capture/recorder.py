"""Watches, written to the capture as they arrive."""

import math
from collections.abc import Callable, Iterable
from typing import Protocol

import trio

from stormgpu import clock
from stormgpu.capture.writer import CaptureWriter
from stormgpu.kube.api import Api
from stormgpu.kube.resources import LEADER_LEASES, LEASES, Resource
from stormgpu.kube.watch import Change, Watch

# These come in floods, and no listener needs more of them than is stored.
_CUT_AS_READ = ("Pod", "Job")


class Listener(Protocol):
    def __call__(self, resource: Resource, changes: list[Change], complete: bool) -> None:
        """With `complete`, these are all the objects of that kind."""


Sift = Callable[[str, list[Change], bool], list[Change]]


def event_row(t_s: float, kind: str, group: str, change: Change, listed: bool) -> tuple[object, ...]:
    what, who, raw = change
    return t_s, kind, what, who.namespace, who.name, who.uid, who.resource_version, listed, raw, group


class KindSink:
    """After an outage of more than `late_s`, a watch that resumes has lost nothing, but tells of it late."""

    def __init__(
        self,
        resource: Resource,
        writer: CaptureWriter,
        listener: Listener,
        sift: Sift | None = None,
        late_s: float = math.inf,
    ) -> None:
        self._sift, self._late_s = sift, late_s
        # The monotonic instant since which the watch has been down.
        self.down_since: float | None = None
        # Since when and why nothing was heard before the next list.
        self.missed: tuple[float, str] | None = None
        self._resource, self._kind, self._group = resource, resource.kind, resource.group
        self._writer = writer
        self._listener = listener
        self._attempt = 0

    def listed(self, objects: list[Change], missed_since: float | None) -> None:
        now = self._writer.now()
        missed, self.missed = self.missed, None
        if missed_since is not None:
            missed = self._writer.at(missed_since), "the watch expired (410 Gone)"
        if missed:
            # On disk before the rows that it casts doubt on.
            self._writer.tables["gaps"].append((self._kind, missed[0], now, missed[1], True, self._group))
            self._writer.tables["gaps"].flush()
        self._write(now, objects, True)

    def changed(self, changes: list[Change]) -> None:
        self._write(self._writer.now(), changes, False)

    def connected(self, sent: float, status: int | None, problem: str) -> None:
        self._attempt += 1
        sent_s, outcome = self._writer.at(sent), "ok" if status == 200 else "refused"
        self._writer.tables["requests"].append(
            ("watch", self._kind, None, self._attempt, sent_s, sent_s, self._writer.now(), status, outcome, problem)
        )
        if status != 200:
            self.down_since = self.down_since or sent
        elif self.down_since:
            since_s, self.down_since = self._writer.at(self.down_since), None
            if self._writer.now() - since_s > self._late_s:
                self.note_gap(since_s, "the watch was down")

    def note_gap(self, since_s: float, reason: str) -> None:
        self._writer.gap(self._kind, since_s, reason, self._group)

    def _write(self, now: float, changes: list[Change], listed: bool) -> None:
        kind, append = self._kind, self._writer.tables["events"].append
        changes = self._sift(kind, changes, listed) if self._sift else changes
        for change in changes:
            append(event_row(now, kind, self._group, change, listed))
        self._listener(self._resource, changes, listed)


class Recorder:
    def __init__(
        self,
        api: Api,
        writer: CaptureWriter,
        watches: Iterable[tuple[Resource, str | None]],
        listener: Listener,
        sift: Sift | None = None,
        late_s: float = math.inf,
    ) -> None:
        self._writer = writer
        self._sinks: dict[Resource, KindSink] = {}
        self._watches: dict[Resource, Watch] = {}
        for resource, namespace in watches:
            sink = self._sinks[resource] = KindSink(resource, writer, listener, sift, late_s)
            selectors = {"fieldSelector": LEADER_LEASES} if resource is LEASES and not namespace else {}
            cut_to = resource.kind if resource.kind in _CUT_AS_READ else None
            self._watches[resource] = Watch(api, resource.path(namespace), sink, cut_to, **selectors)

    def longest_outage(self) -> tuple[str, float]:
        """Of the watches that are down now."""
        now = clock.monotonic()
        down = [(resource.kind, now - sink.down_since) for resource, sink in self._sinks.items() if sink.down_since]
        return max(down, key=lambda each: each[1], default=("", 0))

    def note_outages(self, since_s: float) -> None:
        """Writes the gaps of the watches that are still down, from that time on."""
        for sink in self._sinks.values():
            if sink.down_since:
                sink.note_gap(max(since_s, self._writer.at(sink.down_since)), "the watch was down")

    async def snapshot(self, missed: tuple[float, str] | None = None) -> None:
        """Records what exists now. Call it first."""
        for resource, watch in self._watches.items():
            self._sinks[resource].missed = missed
            await watch.list()

    async def follow(self) -> None:
        async with trio.open_nursery() as nursery:
            for watch in self._watches.values():
                nursery.start_soon(watch.follow)

    async def catch_up(self, patience_s: float) -> None:
        """A watch can be open and far behind. One that is not shown to be current ends in a gap."""
        behind = dict(self._watches)

        async def confirm(resource: Resource) -> None:
            await behind[resource].catch_up()
            del behind[resource]

        with trio.move_on_after(patience_s):
            async with trio.open_nursery() as nursery:
                for resource in self._watches:
                    nursery.start_soon(confirm, resource)
        for resource, watch in behind.items():
            self._sinks[resource].note_gap(self._writer.at(watch.heard_at or 0), "the watch never caught up")
