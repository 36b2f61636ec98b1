"""A large capture is read kind by kind, which must change nothing."""

import shutil
from pathlib import Path

import pytest

from stormgpu.errors import InputError
from stormgpu.judge import stored
from stormgpu.judge.database import open_database
from stormgpu.judge.verdict import judge
from tests.judge.history import History

DATA = Path(__file__).parent.parent / "data"


@pytest.fixture
def as_large(monkeypatch):
    return lambda: monkeypatch.setattr(stored, "_LARGE_EVENTS_BYTES", 0)


def seen(path):
    with open_database(path) as db:
        rows = [db.rows(f"FROM {view} ORDER BY ALL") for view in ("events", "jobs", "pods", "node_states")]
    return rows, judge(path)[path]


def story(path, batch_rows):
    h = History(path)
    h.batch_rows = batch_rows
    for index in range(60):
        h.ran(f"j{index}", index, index + 1, index + 2)
    return h.save()


@pytest.mark.parametrize("run", ["format-1", "format-2", "volcano", 4, 100])
def test_views_and_verdicts_are_the_same(tmp_path, as_large, run):
    path = shutil.copytree(DATA / run, tmp_path / "run") if isinstance(run, str) else story(tmp_path, run)
    whole = seen(path)
    as_large()
    assert whole[0][0] and seen(path) == whole


def test_a_table_that_is_kept_compressed_reads_the_same(tmp_path, monkeypatch):
    whole = seen(path := story(tmp_path, 4))
    monkeypatch.setattr(stored, "_PLAIN_BYTES", 1)
    monkeypatch.setattr(stored, "_PACKED_ROWS", 10)
    assert seen(path) == whole


@pytest.mark.parametrize("tenth", range(1, 10))
def test_damage_is_never_a_pass(tmp_path, as_large, tenth):
    as_large()
    segment = story(tmp_path, 100) / "capture" / "run" / "events" / "000000.arrows"
    content = segment.read_bytes()
    at = len(content) * tenth // 10
    segment.write_bytes(content[:at] + bytes(len(content) // 10) + content[at + len(content) // 10 :])
    try:
        assert judge(tmp_path)[tmp_path].verdict == "inconclusive"
    except InputError as error:
        assert "damaged" in str(error)
