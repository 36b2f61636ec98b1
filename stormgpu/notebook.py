"""The public Python API."""

import contextlib
import os
import warnings
from datetime import datetime

import duckdb

from stormgpu.judge.database import open_database
from stormgpu.judge.export import copy_views
from stormgpu.judge.window import Window
from stormgpu.rundir.directory import single
from stormgpu.rundir.store import Store


def open_run(
    path: str | os.PathLike[str], *, since: str | datetime | None = None, until: str | datetime | None = None
) -> duckdb.DuckDBPyConnection:
    """A copy of the views of a run or a recording, in a database in memory. `since` and `until` are clock times.

    Unlike `stormgpu sql`, the connection can reach your own files and data frames.
    """
    window = Window(*(None if each is None else str(each) for each in (since, until)))
    with contextlib.closing(Store(os.fspath(path))) as store:
        store.pull()
        with open_database(single(store.folder), window) as db:
            if db.unclosed:
                warnings.warn(f"partial data: {db.unclosed}", stacklevel=2)
            copy_views(db, copy := duckdb.connect())
    return copy
