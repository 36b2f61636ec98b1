"""The public Python API."""

import os
import warnings
from pathlib import Path

import duckdb

from stormgpu.judge.database import open_database
from stormgpu.judge.window import Window


def open_run(
    path: str | os.PathLike[str], *, since: str | None = None, until: str | None = None
) -> duckdb.DuckDBPyConnection:
    """A run or a recording as an in-memory database with its views. `since` and `until` are clock times.

    Unlike `stormgpu sql`, the connection can reach your own files and data frames.
    """
    with open_database(Path(path), Window(since, until), sandboxed=False) as db:
        if db.unclosed:
            warnings.warn(f"partial data: {db.unclosed}", stacklevel=2)
        return db.sql
