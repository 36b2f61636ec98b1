"""What the processes of a sharded run tell each other, through files beside the run.

The lead does all that a run does, but sends only its own part of the load. The others send theirs and nothing else.
"""

import hashlib
import itertools
import time
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import msgspec
import trio

from stormgpu.errors import InputError, ToolError
from stormgpu.plan.build import Plan
from stormgpu.plan.operations import PlannedNode, Submit
from stormgpu.rundir.store import Store
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.fit import Fit
from stormgpu.spec.profile import Profile
from stormgpu.spec.workload import Lockstep, Template

TALK_EVERY_S = 0.5
# How long each waits for the others to turn up, and how long one may be silent before it is taken for lost.
GATHER_S = 600
SILENCE_S = 15

Message = TypeVar("Message")


class Shard(NamedTuple):
    """Counted from 1. The lead of `--workers` is 0, and has no part."""

    number: int
    of: int

    def jobs(self, plan: Plan) -> Iterator[Submit]:
        return itertools.islice(plan.jobs(), self.number - 1, None, self.of) if self.number else iter(())

    def others_jobs(self, plan: Plan) -> Iterator[Submit]:
        return (job for index, job in enumerate(plan.jobs()) if index % self.of != self.number - 1)


def source(number: int) -> str:
    return f"shard-{number}"


class Invitation(msgspec.Struct, kw_only=True):
    run_id: str
    cluster_uid: str
    shards: int
    digest: str
    fit: Fit
    # As they were planned, and the timeout: both depend on faults and files that are the lead's business.
    nodes: list[PlannedNode]
    timeout_s: float
    # For workers, which have no files of their own.
    traces: dict[str, list[Template]] = {}


class Orders(msgspec.Struct, kw_only=True):
    beat: int = 0
    # Second 0, on the API server's clock.
    start_at: float | None = None
    stop: bool = False


class ShardReport(msgspec.Struct, kw_only=True):
    beat: int = 0
    # Once it is ready: how far its wall clock is ahead of the API server's, and to within how much that is known.
    clock: tuple[float, float] | None = None
    sent: int = 0
    problem: str | None = None
    # Once its tables are closed and stored: their rows, and the jobs that were refused for good.
    rows: dict[str, int] | None = None
    refused: list[str] = []


def digest(adapter: Adapter) -> str:
    """Of all that is sent, and when."""
    hashed = hashlib.sha256()
    for job in adapter.plan.jobs():
        hashed.update(msgspec.json.encode((job.at_s, adapter.manifest(job)[1]), order="sorted"))
    return hashed.hexdigest()


def check_divisible(profile: Profile) -> None:
    if profile.repeat > 1:
        raise InputError("a sharded run cannot be repeated", "Pass --repeat 1, and run it again under another --out.")
    for index, load in enumerate(profile.load):
        if isinstance(load.arrival, Lockstep):
            raise InputError(
                f"{profile.origin('load', index)}: `lockstep` sends one job at a time", "Run it unsharded."
            )
        if load.after or load.after_each:
            raise InputError(f"{profile.origin('load', index)}: a shard hears of no job's success", "Run it unsharded.")


async def tell(store: Store, name: object, message: msgspec.Struct) -> None:
    await trio.to_thread.run_sync(store.write, f"shards/{name}.json", msgspec.json.encode(message))


async def hear(store: Store, name: object, kind: type[Message]) -> Message | None:
    text = await trio.to_thread.run_sync(store.read, f"shards/{name}.json", abandon_on_cancel=True)
    try:
        return None if text is None else msgspec.json.decode(text, type=kind, strict=False)
    except msgspec.DecodeError as error:
        raise ToolError(
            f"cannot read shards/{name}.json: {error}", "All shards need one version of stormgpu."
        ) from None


class Pulse:
    """Silence is timed on our own clock, so the other's does not matter."""

    def __init__(self) -> None:
        self._beat: int | None = None
        self._since = time.monotonic()

    def feel(self, beat: int) -> None:
        if beat != self._beat:
            self._beat, self._since = beat, time.monotonic()

    @property
    def stopped(self) -> bool:
        return self._beat is not None and time.monotonic() - self._since > SILENCE_S
