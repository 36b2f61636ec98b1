"""Runs under a URI. `file://` takes the same path through the code as S3, which tests/target/test_shards.py uses."""

import os
import shutil
from pathlib import Path

import pytest

from stormgpu.errors import ToolError
from stormgpu.rundir.store import Store
from tests.judge.history import History
from tests.program import stormgpu


@pytest.fixture
def uri(tmp_path):
    h = History(tmp_path / "my run")
    h.ran("a", until=5)
    return h.save().as_uri()


def test_commands_read_a_run_there_and_leave_their_files_there(uri, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    env = os.environ | {"TMPDIR": str(scratch)}
    done = stormgpu("check", uri, env=env)
    assert done.returncode == 0 and f"Run directory: {uri}" in done.stdout
    assert (tmp_path / "my run" / "verdict.json").exists() and not list(scratch.iterdir())
    listed = stormgpu("sql", uri, tmp_path / "my run", "SELECT run FROM jobs", "--format", "csv").stdout
    assert listed.splitlines() == ["run", uri, str(tmp_path / "my run")]
    assert uri in stormgpu("compare", uri, tmp_path / "my run").stdout


@pytest.mark.parametrize(
    ("where", "said"),
    [("nfs://host/run", "cannot use nfs://host/run"), ("s3://key:hunter2@bucket/run", "may not hold credentials")],
)
def test_a_bad_uri_is_refused(where, said):
    done = stormgpu("check", where)
    assert done.returncode == 2 and said in done.stderr and "hunter2" not in done.stderr


def test_a_prefix_without_a_run_is_refused(tmp_path):
    done = stormgpu("check", tmp_path.as_uri())
    assert done.returncode == 2 and f"{tmp_path.as_uri()} is not a run" in done.stderr


def test_what_cannot_be_stored_is_kept(tmp_path):
    store = Store((tmp_path / "blocked" / "run").as_uri())
    (store.folder / "manifest.json").write_text("{}")
    (tmp_path / "blocked").write_text("")
    with pytest.raises(ToolError) as raised:
        store.close()
    assert str(store.folder) in raised.value.hint and Path(store.folder, "manifest.json").exists()
    shutil.rmtree(store.folder)
