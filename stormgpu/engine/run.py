"""One run, from an empty folder to a closed capture."""

import importlib.metadata
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec
import trio

from stormgpu.capture.audit import AuditFollower
from stormgpu.capture.recorder import Recorder
from stormgpu.capture.tape import Tape
from stormgpu.chaos.nemesis import Nemesis
from stormgpu.chaos.scene import Scene
from stormgpu.engine.ending import await_end
from stormgpu.engine.submit import Submitter
from stormgpu.errors import StormError, first_cause
from stormgpu.kube.watch import Change
from stormgpu.lab.machine import CpuMeter
from stormgpu.live.state import Live, Tally
from stormgpu.plan.build import Plan
from stormgpu.rundir import tables
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.manifest import Manifest, Source
from stormgpu.schedulers.admission import AdmissionChecks
from stormgpu.schedulers.registry import adapter_for
from stormgpu.target.cluster import MAX_IN_FLIGHT, Cluster, open_cluster

_SOURCE = "run"
_CATCH_UP_S = 30
_HURRIED_CATCH_UP_S = 3


class Progress(NamedTuple):
    t_s: float
    planned: int
    sent: int
    lag_s: float
    events: int
    jobs: Tally


class Display(Protocol):
    def say(self, text: str) -> None: ...

    def progress(self, progress: Progress) -> None: ...


def new_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


class Run:
    def __init__(self, plan: Plan, run_id: str, path: Path, command: list[str], display: Display) -> None:
        self._plan = plan
        self._display = display
        self._scheduler = adapter_for(plan, run_id)
        self.manifest = Manifest(
            id=run_id,
            stormgpu=importlib.metadata.version("stormgpu"),
            command=command,
            profile=plan.profile,
            seed=plan.profile.seed,
            scheduler=plan.profile.scheduler,
            promises=self._scheduler.promises(),
            unsupported=self._scheduler.unsupported(),
            related=self._scheduler.related,
            watched=[resource.kind for resource, _ in self._scheduler.watches],
            namespaces=self._scheduler.namespaces,
            priorities={name: priority.value for name, priority in plan.priorities.items()},
            planned_jobs=plan.job_count,
            planned_faults=len(plan.faults),
            notes=plan.notes,
            sources={_SOURCE: Source()},
        )
        self.directory = RunDir.create(path, self.manifest)
        self._tape = Tape(self.directory, _SOURCE)
        self._live = Live(plan)
        # Starting up is cancelled whole. Once the clock runs only the load is, so that the run can still close.
        self._interruptible = trio.CancelScope()
        self._interrupted = False

    def interrupt(self) -> None:
        self._interrupted = True
        self._interruptible.cancel()

    async def execute(self) -> StormError | None:
        """Returns the error that cut the run short, if one did. What was captured can be judged either way."""
        manifest, failure = self.manifest, None
        try:
            with self.directory.reserve_space():
                try:
                    self._store_plan()
                    with self._interruptible:
                        async with open_cluster(self._scheduler, self.directory.logs, self._display.say) as lab:
                            await self._storm(lab)
                finally:
                    self._tape.close()
        except Exception as error:
            if not isinstance(cause := first_cause(error), StormError):
                raise
            failure, manifest.ended, manifest.error = cause, "error", str(cause)
        manifest.ended = manifest.ended or "interrupted"
        manifest.sources[_SOURCE].rows = {name: table.rows for name, table in self._tape.tables.items()}
        try:
            self.directory.write_manifest(manifest)
        except StormError as error:
            failure = failure or error
        return failure

    async def _storm(self, cluster: Cluster) -> None:
        manifest, tape = self.manifest, self._tape
        manifest.components, manifest.timers = await cluster.lab.describe(), cluster.timers
        manifest.audited = bool(cluster.lab.audit_logs)
        await self._scheduler.prepare(cluster.api)
        admission = AdmissionChecks(self._scheduler, cluster.api, tape)

        def hear(kind: str, changes: list[Change], complete: bool) -> None:
            self._live.hear(kind, changes, complete)
            admission.hear(kind, changes, complete)

        recorder = Recorder(cluster.observer, tape, self._scheduler.watches, hear)
        await recorder.snapshot()

        tape.start()
        manifest.started_at = tape.started_at
        self.directory.write_manifest(manifest)
        self._interruptible = trio.CancelScope()
        if self._interrupted:
            self.interrupt()
        exits = tape.tables["exits"]
        cluster.lab.on_exit = lambda process, code: exits.append((tape.now(), process.component, process.name, code))
        audit = AuditFollower(cluster.lab.audit_logs, tape)
        scene = Scene(cluster, self._live, admission)
        nemesis = Nemesis(self._plan.faults, scene, tape, self.directory, self._display.say)

        async with trio.open_nursery() as recording:
            await recording.start(admission.play)
            recording.start_soon(recorder.follow)
            recording.start_soon(audit.follow)
            recording.start_soon(tape.keep_flushed, manifest.watched, self._plan.profile.watch_skew_s)
            async with nemesis.at_work():
                meter = CpuMeter()
                await self._load(scene, nemesis)
                manifest.cpu_busy = meter.busy_share()
                nemesis.start_no_more()
                await recorder.catch_up(_HURRIED_CATCH_UP_S if self._interrupted else _CATCH_UP_S)
                manifest.end_s = tape.now()
            audit.read()
            recording.cancel_scope.cancel()

    async def _load(self, scene: Scene, nemesis: Nemesis) -> None:
        plan, manifest = self._plan, self.manifest
        submitter = Submitter(scene.cluster.api.pool, MAX_IN_FLIGHT, self._scheduler, self._tape, self._live)
        sent = trio.Event()

        async def submit() -> None:
            async with trio.open_nursery() as senders:
                senders.start_soon(submitter.open_loop, (job for job in plan.jobs() if not job.lockstep))
                if plan.survey.lockstep:
                    senders.start_soon(submitter.lockstep, (job for job in plan.jobs() if job.lockstep))
            sent.set()

        def progress() -> Progress:
            events = self._tape.tables["events"].rows
            return Progress(
                self._tape.now(), plan.job_count, submitter.sent, submitter.lag_s, events, self._live.tally()
            )

        self._display.say(f"Submitting {plan.job_count:,} jobs")
        with self._interruptible, trio.move_on_after(plan.profile.timeout_s):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(submit)
                nursery.start_soon(self._show, progress)
                manifest.ended = await await_end(plan, scene, nemesis, sent.is_set)
                nursery.cancel_scope.cancel()
        manifest.ended = manifest.ended or ("interrupted" if self._interrupted else "timeout")
        self._display.progress(progress())

    async def _show(self, progress: Callable[[], Progress]) -> None:
        while True:
            await trio.sleep(0.5)
            self._display.progress(progress())

    def _store_plan(self) -> None:
        jobs, faults = self.directory.plan_writer("jobs"), self.directory.plan_writer("faults")
        columns = tables.PLAN["jobs"].names
        for job in self._plan.jobs():
            jobs.append(tuple(getattr(job, column) for column in columns))
        jobs.close()
        for inject in self._plan.faults:
            fault = inject.fault
            faults.append((inject.at_s, inject.id, fault.kind, fault.target, fault.for_s, msgspec.json.encode(inject)))
        faults.close()
