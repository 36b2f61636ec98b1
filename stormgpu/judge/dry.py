"""Finds mistakes in a profile's own SQL before the run, rather than after it."""

import tempfile
from pathlib import Path

from stormgpu.judge.database import open_database
from stormgpu.judge.query import select
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.manifest import Manifest
from stormgpu.spec.profile import Profile


def try_users_sql(profile: Profile) -> None:
    """Runs each query on an empty run."""
    queries = [(check.name, check.sql) for check in profile.checks if check.sql is not None]
    if not queries:
        return
    manifest = Manifest(
        id="",
        stormgpu="",
        command=[],
        profile=profile,
        seed=0,
        scheduler=profile.scheduler,
        promises=[],
        watched=["Pod"],
        namespaces={},
        planned_jobs=0,
    )
    with tempfile.TemporaryDirectory() as folder, open_database(RunDir.create(Path(folder), manifest).path) as db:
        for name, text in queries:
            list(select(db.sql, text, f"{name}.sql", alone=True)[1])
