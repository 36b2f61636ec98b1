"""A run directory, opened as a DuckDB database that can read the run and touch nothing else."""

import contextlib
import functools
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import msgspec
import pyarrow as pa
from msgspec.structs import asdict

from stormgpu.errors import InputError
from stormgpu.judge.definitions import definitions
from stormgpu.judge.model import Model
from stormgpu.judge.stored import register
from stormgpu.judge.window import Span, Window, clock, span
from stormgpu.rundir import chapters, tables
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.formats import implied_effects, implied_groups
from stormgpu.rundir.manifest import Manifest, Source
from stormgpu.rundir.segments import bytes_on_disk
from stormgpu.spec import quantities
from stormgpu.spec.gpus import GPU_SORTS, MODEL_LABELS
from stormgpu.spec.names import prefix_of
from stormgpu.spec.plugins import scheduler_plugins
from stormgpu.spec.schedulers import at_work, programs, scheduler_named
from stormgpu.workloads.table import OPERATED

# Beyond this DuckDB spills to disk.
_MEMORY, _FRUGAL_MEMORY = "2500MB", "256MB"
# Below this, handing work to a second thread costs more than the work does.
_SMALL_BYTES = 2 << 20


class Gap(NamedTuple):
    kind: str
    from_s: float
    to_s: float


@dataclass
class Database:
    path: Path
    manifest: Manifest
    sql: Model
    start_s: float
    end_s: float
    # The window asked for more than was recorded.
    clipped: bool
    # Why the capture cannot be taken for whole, if it cannot.
    unclosed: str | None
    # Whether rows that were written are missing.
    damaged: bool

    @property
    def unseen(self) -> str | None:
        """Why nothing can be said of all the time that was asked for."""
        if not self.clipped:
            return None
        covered = f"from {clock(self.manifest, self.start_s)} to {clock(self.manifest, self.end_s)}"
        return f"of the time that was asked for, it was recorded only {covered}"

    @functools.cached_property
    def _gaps(self) -> list[Gap]:
        query = "SELECT DISTINCT kind, from_s, coalesce(to_s, end_s()) FROM gaps WHERE NOT lossless"
        return [Gap(*row) for row in self.sql.execute(query).fetchall()]

    def gaps_behind(self, reads: list[str]) -> list[Gap]:
        """Those that touch a check which reads these kinds."""
        kinds = {*reads, *(own for kind in reads for own in self.manifest.related.get(kind, ()))}
        return [gap for gap in self._gaps if gap.kind in kinds]

    def rows(self, query: str, **parameters: object) -> list[dict[str, Any]]:
        table: pa.Table = self.sql.sql(query, params=parameters or None).to_arrow_table()
        return list(table.to_pylist())

    def set(self, **variables: object) -> None:
        self.sql.set(variables)


@contextlib.contextmanager
def sandbox(*, small: bool = False, frugal: bool = False) -> Iterator[duckdb.DuckDBPyConnection]:
    with tempfile.TemporaryDirectory(prefix="stormgpu-sql-") as spill, duckdb.connect() as sql:
        sql.execute("SET temp_directory = ?", [spill])
        sql.execute("SET memory_limit = ?", [_FRUGAL_MEMORY if frugal else _MEMORY])
        if small or frugal:
            sql.execute("SET threads = 1")
        for setting in ("autoinstall_known_extensions", "enable_external_access", "python_enable_replacements"):
            sql.execute(f"SET {setting} = false")
        # It cannot tell how many rows a stream has, and its plan for few is quadratic.
        sql.execute("SET asof_loop_join_threshold = 0")
        sql.execute("SET enable_progress_bar = false; SET lock_configuration = true")
        yield sql


@contextlib.contextmanager
def open_database(path: Path, window: Window | None = None, *, frugal: bool = False) -> Iterator[Database]:
    """A `frugal` one trades time for memory."""
    run = RunDir(path)
    manifest = run.read_manifest()
    if window and any(each is not None for each in window) and not manifest.recording:
        raise InputError(f"{path} is a run, and only a recording can be cut to a window", "Leave out --from and --to.")
    cut = span(manifest, window or Window()) if manifest.recording else None
    sources = chapters.covering(manifest, cut.from_s, cut.to_s) if cut else manifest.sources
    schedulers = _schedulers(manifest, path)
    small = (
        sum(bytes_on_disk(run.capture / source / name) for source in sources for name in tables.CAPTURE) < _SMALL_BYTES
    )
    with sandbox(small=small, frugal=frugal) as sql:
        rows: dict[Path, int] = {}
        corrupt: set[Path] = set()
        for name, schema in tables.PLAN.items():
            rows |= register(sql, f"_plan_{name}", schema, {run.plan / name: 0}, corrupt)
        for name, schema in tables.CAPTURE.items():
            read = list(sources.items())[: 1 if name == "state" else None]
            offsets = {run.capture / source / name: about.offset_s for source, about in read}
            rows |= register(sql, f"_stored_{name}", schema, offsets, corrupt)
        if frugal:
            # DuckDB takes a stream for one row, and would hash all samples to look up their pods.
            sql.execute("CREATE TABLE _counted AS FROM _stored_gpu_samples")
            sql.unregister("_stored_gpu_samples")
            sql.execute("ALTER TABLE _counted RENAME TO _stored_gpu_samples")
        damage = _damage(rows, corrupt, run, manifest, sources)
        cut = cut or Span(0, _end_s(sql, manifest))
        model = Model(sql, definitions(schedulers), path)
        database = Database(path, manifest, model, *cut, _cut_short(manifest) or damage, bool(damage))
        prefix = f"{prefix_of(manifest.id)}-"
        database.set(
            manifest=msgspec.json.encode(manifest).decode(),
            run_id=manifest.id,
            scheduler=manifest.scheduler,
            trait_decider=scheduler_named(manifest.scheduler).decider.name,
            **{f"trait_{name}": value for name, value in asdict(scheduler_named(manifest.scheduler).traits).items()},
            other_binders=[
                traits.scheduler_name
                for traits in (scheduler_named(each).traits for each in schedulers)
                if traits.binder != "kube-scheduler"
            ],
            effects=_effects(sql),
            gpu=manifest.profile.gpu.resource,
            gpu_sorts=GPU_SORTS,
            model_labels=[manifest.profile.gpu.model_label, *MODEL_LABELS],
            leases=[each.leases[-1] for each in programs().values()],
            job_kinds=msgspec.json.encode(OPERATED).decode(),
            operated_kinds=[each["kind"] for each in OPERATED],
            saturated=manifest.saturated,
            # In a lab, only a manifest or a fault can bring a job that is in no plan.
            may_have_strangers=bool(manifest.cluster or manifest.profile.manifests or manifest.planned_faults),
            promises=manifest.promises,
            shared=bool(manifest.cluster),
            selected_nodes=manifest.cluster.nodes if manifest.cluster else None,
            simulated=manifest.simulated_nodes,
            recording=bool(manifest.recording),
            prefix=prefix,
            namespaces=[
                each for each in manifest.namespaces.values() if not manifest.cluster or each.startswith(prefix)
            ],
            start_s=float(cut.from_s),
            started_at=manifest.started_at,
            end_s=database.end_s,
            ended=manifest.ended or "killed",
            unclosed=database.unclosed,
            damage=damage,
            event_count=sum(count for folder, count in rows.items() if folder.name in ("events", "state")),
            watched=manifest.watched,
            watch_skew_s=manifest.profile.watch_skew_s,
            quantity_suffix=quantities.SUFFIX,
            options="{}",
            stat="max",
            named=False,
        )
        timers = {name: timer.seconds for name, timer in manifest.timers.items()}
        for name, mapping, of in (
            ("timers", timers, "DOUBLE"),
            ("quantity_factors", quantities.FACTORS, "DOUBLE"),
            ("implied_groups", implied_groups(manifest), "VARCHAR"),
        ):
            sql.execute(f"SET VARIABLE {name} = MAP(?::VARCHAR[], ?::{of}[])", [list(mapping), list(mapping.values())])
        yield database


def _schedulers(manifest: Manifest, path: Path) -> tuple[str, ...]:
    """A recording can have several."""
    named = [manifest.scheduler, *(manifest.recording.schedulers if manifest.recording else ())]
    if unknown := [each for each in named if each not in scheduler_plugins()]:
        raise InputError(
            f"{path} is a run on {unknown[0]}, which this stormgpu does not know",
            "Upgrade stormgpu, or install the package that describes it.",
        )
    return at_work(named)


def _effects(sql: duckdb.DuckDBPyConnection) -> str:
    """By fault, what it disturbs, as JSON."""
    planned = sql.execute("""
        SELECT id, try(spec ->> '$.disturbs[*]'), kind, component, try(spec ->> '$.fault.method') FROM _plan_faults
    """).fetchall()
    return msgspec.json.encode(
        {str(name): stored or implied_effects(*rest) for name, stored, *rest in planned}
    ).decode()


def _end_s(sql: duckdb.DuckDBPyConnection, manifest: Manifest) -> float:
    if manifest.end_s is not None:
        return manifest.end_s
    last = "SELECT max(t_s) FROM _stored_events", "SELECT max(t_s) FROM _stored_fault_steps"
    return max(float(sql.execute(query).fetchall()[0][0] or 0) for query in last)


def _cut_short(manifest: Manifest) -> str | None:
    if manifest.started_at is None:
        return "the run never started"
    if manifest.recording:
        return None
    if manifest.ended is None:
        return "the run was killed, or is still going"
    if manifest.ended == "error" or manifest.end_s is None:
        return "the run ended in an error"
    if lost := [name for name, source in manifest.sources.items() if source.lost]:
        return f"{' and '.join(lost)} {'were' if lost[1:] else 'was'} lost"
    return None


def _damage(
    stored: dict[Path, int], corrupt: set[Path], run: RunDir, manifest: Manifest, sources: dict[str, Source]
) -> str | None:
    """Only a recording, and a source that closed its tables, say how many rows they had."""
    if corrupt:
        return f"files are damaged: {min(corrupt).relative_to(run.path)} does not match its checksums"
    if not manifest.recording and (manifest.ended is None or manifest.started_at is None):
        return None
    expected = {run.plan / "jobs": manifest.planned_jobs, run.plan / "faults": manifest.planned_faults}
    for name, source in sources.items():
        closed = source.rows or not (manifest.recording or source.lost)
        expected |= {run.capture / name / table: source.rows.get(table, 0) for table in tables.CAPTURE if closed}
    for folder, rows in stored.items():
        # A recording counts as it goes, and may have written more since.
        if rows < expected.get(folder, rows) or (rows > expected.get(folder, rows) and not manifest.recording):
            name = f"{folder.relative_to(run.path).parts[0]}/{folder.name}"
            return f"files are damaged: {name} has {rows:,} of its {expected[folder]:,} rows"
    return None
