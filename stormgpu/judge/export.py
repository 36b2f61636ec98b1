"""A run's public views, as files that need no stormgpu."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet as pq

from stormgpu.errors import InputError, ToolError
from stormgpu.judge.database import Database, open_database
from stormgpu.judge.window import Window
from stormgpu.spec import shipped
from stormgpu.spec.views import views

_BATCH_ROWS = 8192
_OUT: dict[str, Any] = {"autoinstall_known_extensions": False, "memory_limit": "256MB", "threads": 1}


def export(run: Path, window: Window, target: Path, opened: Callable[[Database], None]) -> None:
    """One DuckDB file if it is called so, and otherwise a folder of Parquet files. Nothing is overwritten."""
    try:
        with open_database(run, window, frugal=True) as db:
            opened(db)
            _write(db, target)
    except (duckdb.Error, RuntimeError, ToolError) as error:
        # DuckDB cannot spill everything, such as one very long list.
        if "Out of Memory" not in str(error):
            raise
        with open_database(run, window) as db:
            _write(db, target)


def _write(db: Database, target: Path) -> None:
    if os.path.lexists(target):
        raise InputError(f"{target} exists", "Remove it, or choose another name.")
    partial = target.with_name(f".partial-{os.getpid()}")
    try:
        partial.mkdir()
        if target.suffix in (".duckdb", ".db"):
            with duckdb.connect(partial / "export.duckdb", config=_OUT) as out:
                copy_views(db, out)
            (partial / "export.duckdb").rename(target)
        else:
            _to_parquet(db, partial)
            partial.rename(target)
    except (OSError, duckdb.IOException) as error:
        raise ToolError(f"cannot write {target}: {getattr(error, 'strerror', None) or error}") from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _to_parquet(db: Database, folder: Path) -> None:
    for name in views():
        reader = db.sql.sql(f"FROM {name}").to_arrow_reader(_BATCH_ROWS)
        with pq.ParquetWriter(folder / f"{name}.parquet", reader.schema, compression="zstd") as writer:
            for batch in reader:
                writer.write_batch(batch)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def copy_views(db: Database, out: duckdb.DuckDBPyConnection) -> None:
    """As tables, with their documentation and the macros."""
    for name, view in views().items():
        source = db.sql.sql(f"FROM {name}")
        columns = ", ".join(f'"{column}" {kind}' for column, kind in zip(source.columns, source.types, strict=True))
        out.register("_source", source.to_arrow_reader(_BATCH_ROWS))
        out.execute(f"CREATE TABLE {name} ({columns}); INSERT INTO {name} FROM _source")
        out.unregister("_source")
        out.execute(f"COMMENT ON TABLE {name} IS {_literal(view.summary)}")
        for column, text in view.columns.items():
            out.execute(f'COMMENT ON COLUMN {name}."{column}" IS {_literal(text)}')
    out.execute(f"""
        CREATE MACRO start_s() AS {db.start_s!r}::DOUBLE;
        CREATE MACRO end_s() AS {db.end_s!r}::DOUBLE;
        CREATE MACRO utc(t_s) AS
            make_timestamp(CAST(({db.manifest.started_at or 0!r}::DOUBLE + t_s) * 1e6 AS BIGINT));
    """)
    for macro in ("cluster_at", "jobs_at"):
        out.execute((shipped.MODEL / f"{macro}.sql").read_text(encoding="utf-8"))
