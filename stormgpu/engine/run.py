"""One run, from an empty folder to a closed capture."""

import importlib.metadata
import itertools
import math
import secrets
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec
import trio
from msgspec.structs import replace

from stormgpu.capture import metrics, overhead, probes
from stormgpu.capture.audit import AuditFollower
from stormgpu.capture.gpus import simulated
from stormgpu.capture.gpus.collector import Collector
from stormgpu.capture.recorder import Recorder
from stormgpu.capture.tape import Tape
from stormgpu.chaos.nemesis import Nemesis
from stormgpu.chaos.scene import Scene
from stormgpu.engine.crew import Crew
from stormgpu.engine.ending import await_end
from stormgpu.engine.guard import Guard
from stormgpu.engine.logs import log_folder
from stormgpu.engine.serving import Serving
from stormgpu.engine.stages import Stages
from stormgpu.engine.submit import Submitter
from stormgpu.engine.windows import keep_windows
from stormgpu.errors import StormError, first_cause
from stormgpu.kube.api import Api
from stormgpu.kube.leaders import without_other_leases
from stormgpu.kube.watch import Change
from stormgpu.lab.machine import CpuMeter, cpu_s
from stormgpu.live.neighbours import Neighbours
from stormgpu.live.state import Live, Tally
from stormgpu.plan.build import Plan
from stormgpu.rundir import tables
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.manifest import Manifest, Source
from stormgpu.schedulers import identities
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec.schedulers import job_kinds
from stormgpu.spec.site import AbortWhen
from stormgpu.target import installation, scraping
from stormgpu.target.cleanup import Unclean
from stormgpu.target.cluster import MAX_IN_FLIGHT, Cluster, open_cluster
from stormgpu.target.visit import Visit, open_visit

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
    simulated: bool


class Display(Protocol):
    def say(self, text: str) -> None: ...

    def progress(self, progress: Progress) -> None: ...


def new_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


@contextmanager
def _metered(cluster: Cluster, manifest: Manifest) -> Iterator[None]:
    meter, nodes = CpuMeter() if cluster.lab else None, cluster.nodes
    before_s = cpu_s(nodes.pid) if nodes else None
    yield
    manifest.cpu_busy, manifest.machine_cpu_s = meter.busy() if meter else (None, None)
    if nodes and before_s is not None and (after_s := cpu_s(nodes.pid)):
        manifest.nodes_cpu_s = round(after_s - before_s, 3)


class Run:
    def __init__(
        self,
        plan: Plan,
        visit: Visit | None,
        run_id: str,
        path: Path,
        command: list[str],
        display: Display,
        crew: Crew | None = None,
    ) -> None:
        """Without `visit`, it runs in a lab of its own."""
        self._visit, self._display, self._crew = visit, display, crew
        self._scheduler = adapter_for(plan, run_id, visit.fit if visit else None)
        self._plan = plan = self._scheduler.plan
        self._probers = probes.probers(plan.profile)
        self.manifest = Manifest(
            id=run_id,
            stormgpu=importlib.metadata.version("stormgpu"),
            command=command,
            profile=replace(plan.profile, load=[replace(load, recorded=None) for load in plan.profile.load]),
            seed=plan.profile.seed,
            scheduler=plan.profile.scheduler,
            promises=self._scheduler.promises(),
            unsupported=self._scheduler.unsupported(),
            related=self._scheduler.related,
            watched=[resource.kind for resource, _ in self._scheduler.watches],
            namespaces=self._scheduler.namespaces,
            priorities={name: value for name, value in self._scheduler.priorities.items() if name},
            planned_jobs=plan.job_count,
            planned_faults=len(plan.faults),
            notes=plan.notes,
            simulated_nodes=not visit or visit.simulated,
            cluster=visit.record(self._scheduler) if visit else None,
            sources={_SOURCE: Source()},
        )
        self.directory = RunDir.create(path, self.manifest)
        self._tape = Tape(self.directory, _SOURCE)
        self._live = Live(plan, run_id, self._scheduler.admitted_by if visit else None)
        self._stages = Stages(plan, self._tape)
        self._live.on_success = self._stages.succeeded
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
            with self.directory.in_use(), self.directory.reserve_space():
                try:
                    self._store_plan()
                    with self._interruptible:
                        async with log_folder(self.directory) as logs, self._open(logs) as cluster:
                            await self._prepare(cluster)
                            scheduler, api, tape, crew = self._scheduler, cluster.api, self._tape, self._crew
                            async with (
                                identities.signed_in(scheduler, api, tape, MAX_IN_FLIGHT) as apis,
                                crew.assembled(scheduler, api, manifest, tape) if crew else nullcontext(),
                            ):
                                await self._storm(cluster, apis)
                finally:
                    self._tape.close()
        except Exception as error:
            if not isinstance(cause := first_cause(error), StormError):
                raise
            failure, manifest.error = cause, str(cause)
            # What was observed stands, even if the cluster could not be cleaned afterwards.
            manifest.ended = manifest.ended if isinstance(cause, Unclean) and manifest.end_s else "error"
        manifest.ended = manifest.ended or "interrupted"
        manifest.sources[_SOURCE].rows = self._tape.rows()
        try:
            self.directory.write_manifest(manifest)
        except StormError as error:
            failure = failure or error
        return failure

    def _open(self, logs: Path) -> AbstractAsyncContextManager[Cluster]:
        if self._visit:
            return open_visit(self._visit, self._scheduler, self.directory, logs, self._display.say)
        return open_cluster(self._scheduler, logs, self._display.say)

    def _scene(self, cluster: Cluster) -> tuple[Scene, Recorder]:
        visit, scheduler, profile = self._visit, self._scheduler, self._plan.profile
        admission = scheduler.admission_checks(cluster.api, self._tape)
        neighbours = Neighbours(scheduler)

        def hear(kind: str, changes: list[Change], complete: bool) -> None:
            if visit and kind in job_kinds():
                ours = [scheduler.owns(who.namespace, who.name) for _, who, _ in changes]
                neighbours.hear(kind, [each for each, own in zip(changes, ours, strict=True) if not own], complete)
                changes = list(itertools.compress(changes, ours))
            self._live.hear(kind, changes, complete)
            admission.hear(kind, changes, complete)

        sift, late_s = (without_other_leases, profile.watch_skew_s) if visit else (None, math.inf)
        site = visit.site if visit else None
        scene = Scene(
            scheduler, cluster, self._live, neighbours, admission, profile.fault_image, site, self._display.say
        )
        return scene, Recorder(cluster.observer, self._tape, scheduler.watches, hear, sift, late_s)

    async def _prepare(self, cluster: Cluster) -> None:
        manifest, lab = self.manifest, cluster.lab
        manifest.components = await lab.describe() if lab else self._visit.components if self._visit else {}
        manifest.timers, manifest.audited = cluster.timers, bool(lab and lab.audit_logs)
        manifest.installation = await installation.count(self._scheduler, cluster)
        await self._scheduler.prepare(cluster.api)

    async def _storm(self, cluster: Cluster, apis: dict[str, Api]) -> None:
        manifest, tape, lab = self.manifest, self._tape, cluster.lab
        scraped = await scraping.sources(cluster, self._scheduler)
        scene, recorder = self._scene(cluster)
        serving = Serving(scene, tape)
        await recorder.snapshot()

        tape.start(await self._crew.count_down() if self._crew else None)
        manifest.started_at = tape.started_at
        self.directory.write_manifest(manifest)
        self._interruptible = trio.CancelScope()
        if self._interrupted:
            self.interrupt()
        exits = tape.tables["exits"]
        if lab:
            lab.on_exit = lambda process, code: exits.append((tape.now(), process.component, process.name, code))
        audit = AuditFollower(lab.audit_logs if lab else [], tape)
        nemesis = Nemesis(self._plan.faults, scene, tape, self.directory.journal, self._display.say)
        limits = self._plan.profile.abort_when or (None if lab else AbortWhen())
        guard = Guard(limits, scene, recorder) if limits else None

        async with trio.open_nursery() as recording:
            await recording.start(scene.admission.play)
            await recording.start(serving.listen)
            recording.start_soon(recorder.follow)
            recording.start_soon(audit.follow)
            timed = [*manifest.watched, *(["Probe"] if self._probers else [])]
            recording.start_soon(tape.keep_flushed, timed, self._plan.profile.watch_skew_s)
            recording.start_soon(overhead.measure, tape, _SOURCE)
            if telemetry := self._plan.profile.telemetry:
                recording.start_soon(Collector(telemetry, tape, cluster.observer, self._display.say).collect)
            if self._plan.profile.metrics:
                recording.start_soon(metrics.scrape, scraped, self._plan.profile.metrics.every_s, tape)
            if cluster.nodes:
                recording.start_soon(cluster.nodes.report_to, lambda readings: simulated.store(readings, tape))
            if guard:
                recording.start_soon(guard.keep_judging, self.directory.path)
            async with nemesis.at_work():
                with _metered(cluster, manifest):
                    await self._load(scene, serving, apis, nemesis, guard)
                nemesis.start_no_more()
                await recorder.catch_up(_HURRIED_CATCH_UP_S if self._interrupted or manifest.aborted else _CATCH_UP_S)
                manifest.end_s = tape.now()
                if manifest.cluster:
                    manifest.cluster.nodes = sorted(self._live.ever_selected)
            audit.read()
            recording.cancel_scope.cancel()

    async def _load(
        self, scene: Scene, serving: Serving, apis: dict[str, Api], nemesis: Nemesis, guard: Guard | None
    ) -> None:
        plan, manifest, crew = self._plan, self.manifest, self._crew
        pools = {tenant: api.pool for tenant, api in apis.items()}
        submitter = Submitter(pools, MAX_IN_FLIGHT, self._scheduler, self._tape, self._live)
        stages, sent = self._stages, trio.Event()

        async def submit() -> None:
            async with trio.open_nursery() as senders:
                own = crew.own.jobs(plan) if crew else (job for job in plan.jobs() if job.on_the_clock)
                senders.start_soon(submitter.open_loop, own)
                senders.start_soon(serving.create)
                senders.start_soon(self._tape.sleep_until, plan.profile.watched_until_s)
                if crew:
                    senders.start_soon(crew.shadow, plan, self._live, self._tape)
                if plan.survey.lockstep:
                    senders.start_soon(submitter.lockstep, (job for job in plan.jobs() if job.lockstep), self._live)
            sent.set()

        def progress() -> Progress:
            now, events, tally = self._tape.now(), self._tape.tables["events"].rows, self._live.tally()
            count = submitter.sent + (crew.sent if crew else 0)
            return Progress(now, plan.job_count, count, submitter.lag_s, events, tally, manifest.simulated_nodes)

        async def abort(reason: Callable[[], Awaitable[str]]) -> None:
            manifest.aborted, manifest.ended = await reason(), "aborted"
            self._display.say(f"Aborting: {manifest.aborted}")
            self._interruptible.cancel()

        services = ", ".join(service.name for service in plan.profile.services)
        self._display.say(f"Submitting {plan.job_count:,} jobs" + (f", and serving {services}" if services else ""))
        with self._interruptible:
            async with probes.probing(self._probers, serving.urls, self._tape), trio.open_nursery() as nursery:
                nursery.cancel_scope.relative_deadline = plan.profile.timeout_s
                nursery.start_soon(submit)
                nursery.start_soon(stages.release, submitter.one)
                nursery.start_soon(keep_windows, scene, self._tape)
                nursery.start_soon(self._show, progress)
                if guard:
                    nursery.start_soon(abort, guard.reason)
                if crew:
                    nursery.start_soon(abort, crew.loss)
                manifest.ended = await await_end(plan, scene, nemesis, lambda: sent.is_set() and not stages.busy)
                nursery.cancel_scope.cancel()
        if crew:
            crew.dismiss()
        manifest.ended = manifest.ended or ("interrupted" if self._interrupted else "timeout")
        self._display.progress(progress())

    async def _show(self, progress: Callable[[], Progress]) -> None:
        """Counting takes longer the longer the backlog is, and gets at most a hundredth of the time."""
        cost_s = 0.0
        while True:
            await trio.sleep(max(0.5, 100 * cost_s))
            before = time.thread_time()
            counted = progress()
            cost_s = time.thread_time() - before
            self._display.progress(counted)

    def _store_plan(self) -> None:
        jobs, faults = self.directory.plan_writer("jobs"), self.directory.plan_writer("faults")
        columns = tables.PLAN["jobs"].names
        for job in self._plan.jobs():
            jobs.append(tuple(getattr(job, column) for column in columns))
        jobs.close()
        for inject in self._plan.faults:
            fault, spec = inject.fault, msgspec.json.encode(self.directory.redact(inject))
            faults.append((inject.at_s, inject.id, fault.kind, fault.target, fault.for_s, spec))
        faults.close()
