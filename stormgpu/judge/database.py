"""A run directory, opened as a DuckDB database that can read the run and touch nothing else."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb
import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from stormgpu.errors import InputError
from stormgpu.rundir import tables
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.manifest import Manifest
from stormgpu.rundir.segments import read_batches
from stormgpu.spec import shipped


class _Table:
    """Folders of segments, each with its clock's offset. They are read afresh for every scan, a batch at a time."""

    def __init__(self, schema: pa.Schema, folders: dict[Path, float]) -> None:
        self._schema = schema
        self._folders = folders

    def batches(self) -> Iterator[pa.RecordBatch]:
        times = [index for index, name in enumerate(self._schema.names) if name.endswith("_s")]
        for folder, offset_s in self._folders.items():
            for batch in read_batches(folder, self._schema):
                for index in times if offset_s else ():
                    batch = batch.set_column(index, self._schema.field(index), pc.add(batch[index], offset_s))
                yield batch

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pa.RecordBatchReader.from_batches(self._schema, self.batches()).__arrow_c_stream__()


@dataclass
class Database:
    path: Path
    manifest: Manifest
    sql: duckdb.DuckDBPyConnection
    end_s: float
    # Why the capture cannot be taken for whole, if it cannot.
    unclosed: str | None

    def set(self, **variables: object) -> None:
        for name, value in variables.items():
            self.sql.execute(f'SET VARIABLE "{name}" = ?', [value])


@contextlib.contextmanager
def open_database(path: Path) -> Iterator[Database]:
    run = RunDir(path)
    manifest = run.read_manifest()
    with tempfile.TemporaryDirectory(prefix="stormgpu-sql-") as spill, duckdb.connect() as sql:
        sql.execute("SET temp_directory = ?", [spill])
        for setting in ("autoinstall_known_extensions", "enable_external_access", "python_enable_replacements"):
            sql.execute(f"SET {setting} = false")
        sql.execute("SET enable_progress_bar = false; SET lock_configuration = true")
        for name, schema in tables.PLAN.items():
            sql.register(f"_plan_{name}", _Table(schema, {run.plan / name: 0}))
        for name, schema in tables.CAPTURE.items():
            folders = {run.capture / source / name: about.offset_s for source, about in manifest.sources.items()}
            sql.register(f"_capture_{name}", _Table(schema, folders))
        database = Database(path, manifest, sql, _end_s(sql, manifest), _unclosed(sql, manifest))
        database.set(
            manifest=msgspec.json.encode(manifest).decode(),
            run_id=manifest.id,
            started_at=manifest.started_at,
            end_s=database.end_s,
            ended=manifest.ended or "killed",
            unclosed=database.unclosed,
            watched=manifest.watched,
            watch_skew_s=manifest.profile.watch_skew_s,
            options="{}",
            stat="max",
        )
        _create_views(sql, manifest.scheduler, path)
        yield database


def _create_views(sql: duckdb.DuckDBPyConnection, scheduler: str, path: Path) -> None:
    own = [folder for folder in shipped.VIEWS.iterdir() if folder.name == scheduler]
    if not own:
        raise InputError(f"{path} is a run on {scheduler}, which this stormgpu does not know", "Upgrade stormgpu.")
    for file in sorted([*shipped.VIEWS.glob("*.sql"), *own[0].glob("*.sql")], key=lambda file: file.name):
        sql.execute(file.read_text(encoding="utf-8"))


def _end_s(sql: duckdb.DuckDBPyConnection, manifest: Manifest) -> float:
    if manifest.end_s is not None:
        return manifest.end_s
    last = "SELECT max(t_s) FROM _capture_events", "SELECT max(t_s) FROM _capture_fault_steps"
    return max(float(sql.execute(query).fetchall()[0][0] or 0) for query in last)


def _unclosed(sql: duckdb.DuckDBPyConnection, manifest: Manifest) -> str | None:
    if manifest.started_at is None:
        return "the run never started"
    if manifest.ended is None:
        return "the run was killed, or is still going"
    if manifest.ended == "error" or manifest.end_s is None:
        return "the run ended in an error"
    expected = {
        f"_capture_{name}": sum(s.rows.get(name, 0) for s in manifest.sources.values()) for name in tables.CAPTURE
    }
    expected |= {"_plan_jobs": manifest.planned_jobs, "_plan_faults": manifest.planned_faults}
    for table, rows in expected.items():
        if (found := sql.execute(f"SELECT count(*) FROM {table}").fetchall()[0][0]) != rows:
            return f"files are damaged: {table[1:].replace('_', '/', 1)} has {found:,} of its {rows:,} rows"
    return None
