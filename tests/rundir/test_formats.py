"""A run that was once written stays readable. Those in tests/data/format-* are real: never record them again."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pytest

from stormgpu.errors import InputError
from stormgpu.judge.database import open_database
from stormgpu.rundir.manifest import FORMAT
from stormgpu.spec.views import reference, views
from tests.judge.history import judged

ROOT = Path(__file__).parents[2]
RECORDED = ROOT / "tests/data/format-1"
# Users' SQL relies on these, so columns may be added and never taken away.
CONTRACT = {
    "jobs": "job namespace uid load tenant priority pods gpus state due_s submitted_s admitted_s started_s finished_s"
    " preemptions",
    "pods": "uid pod job node gpus phase created_s bound_s started_s deleting_s ended_s bound_rv ended_rv",
    "node_states": "node from_s to_s ready schedulable gpus",
    "nodes": "node pool gpus model",
    "events": "t_s kind type namespace name uid resource_version object",
    "requests": "verb kind name attempt due_s sent_s done_s status outcome",
    "faults": "id kind target injected_s confirmed_s healed_s",
    "gaps": "kind from_s to_s reason",
    "gpu_samples": "t_s node gpu_uuid source utilization memory_used_bytes",
}
ROWS = {
    "jobs": 6,
    "waits": 6,
    "pods": 7,
    "nodes": 2,
    "node_states": 2,
    "quotas": 9,
    "events": 133,
    "requests": 12,
    "gaps": 0,
    "faults": 1,
    "phases": 3,
    "displaced": 0,
    "recoveries": 1,
    "failovers": 1,
    "writes": 137,
    "exits": 1,
    "gpu_samples": 0,
}


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(RECORDED, tmp_path / "run")


@pytest.fixture(scope="module")
def sql(tmp_path_factory):
    with open_database(shutil.copytree(RECORDED, tmp_path_factory.mktemp("formats") / "run")) as db:
        yield lambda query: db.sql.execute(query).fetchall()


def columns(sql, view):
    return {row[0] for row in sql(f"DESCRIBE {view}")}


def test_every_format_has_a_recorded_run():
    for number in range(1, FORMAT + 1):
        assert json.loads((ROOT / f"tests/data/format-{number}/manifest.json").read_text())["format"] == number


def test_it_is_judged_as_it_was_when_it_ran(run):
    results = judged(run)
    assert (results.verdict, results.result.jobs) == ("pass", {"succeeded": 6})
    stored = {each["id"]: each["measured"] for each in json.loads((run / "verdict.json").read_text())["checks"]}
    assert {"quota_respected", "failover_time"} < set(stored)
    assert {name: results[name].measured for name in stored} == pytest.approx(stored)


@pytest.mark.parametrize("view", CONTRACT)
def test_a_view_keeps_its_promised_columns(sql, view):
    assert set(CONTRACT[view].split()) <= columns(sql, view)


def test_every_public_view_and_column_is_described_and_the_reference_is_current(sql):
    public = {name for (name,) in sql("SHOW TABLES") if not name.startswith("_")}
    assert {view: columns(sql, view) for view in public} == {name: set(view.columns) for name, view in views().items()}
    assert (ROOT / "docs/views.md").read_text() == reference() + "\n", "run: stormgpu schema --views > docs/views.md"


def test_a_recording_of_format_2_is_judged_as_it_was(tmp_path):
    night = shutil.copytree(ROOT / "tests/data/format-2", tmp_path / "night")
    stored = json.loads((night / "verdict.json").read_text())
    results = judged(night)
    assert (results.result.jobs, {each.id: each.verdict for each in results.values()}) == (
        stored["jobs"],
        {each["id"]: each["verdict"] for each in stored["checks"]},
    )
    with open_database(night) as db:
        assert db.rows("SELECT DISTINCT job FROM gpu_samples WHERE utilization > 0") == [{"job": "default/train"}]


def test_a_run_of_format_3_is_judged_as_it_was_and_keeps_its_api_groups(tmp_path):
    run = shutil.copytree(ROOT / "tests/data/format-3", tmp_path / "run")
    stored = json.loads((run / "verdict.json").read_text())
    results = judged(run)
    assert (results.verdict, results.result.jobs) == ("pass", stored["jobs"])
    assert {each["id"] for each in stored["checks"]} <= results.keys()
    with open_database(run) as db:
        groups = dict(db.sql.execute("SELECT DISTINCT kind, api_group FROM events").fetchall())
    assert (groups["Pod"], groups["Job"], groups["Workload"]) == ("", "batch", "kueue.x-k8s.io")


def test_an_older_event_gets_the_group_that_its_kind_then_had(sql):
    assert sql("SELECT DISTINCT kind, api_group FROM events WHERE kind IN ('Job', 'Pod') ORDER BY 1") == [
        ("Job", "batch"),
        ("Pod", ""),
    ]


def test_each_view_has_its_rows(sql):
    assert {view: sql(f"SELECT count(*) FROM {view}")[0][0] for view in ROWS} == ROWS


def test_the_views_tell_what_happened(sql):
    assert sql("SELECT load, tenant, kind, pods, gpus, count(*) FROM jobs GROUP BY ALL ORDER BY load") == [
        ("probe", "speech", "Pod", 1, 1, 1),
        ("train", "speech", "Job", 2, 4, 1),
        ("tune", "vision", "Job", 1, 1, 4),
    ]
    assert sql("SELECT DISTINCT pool, gpus, model FROM nodes") == [("h100", 4, "H100")]
    assert sql("SELECT DISTINCT tenant, quota FROM quotas") == [("vision", 6)]
    assert sql("SELECT kind, target, landed FROM faults") == [("controller-kill", "kube-scheduler-0", True)]
    assert sql("SELECT date_trunc('second', utc(4))") == [(datetime(2026, 12, 25, 10, 8, 8),)]


def test_plain_pyarrow_reads_the_capture():
    with pa.ipc.open_stream(RECORDED / "capture/run/events/000000.arrows") as stream:
        assert stream.read_all().num_rows == ROWS["events"]


def test_a_later_format_asks_for_an_upgrade(run):
    (run / "manifest.json").write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(InputError, match=f"has format {FORMAT + 1}"):
        judged(run)
