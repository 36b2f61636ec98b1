"""One run on the real lab with a job of every fate, in this process so that the live state can be seen."""

import pytest
import trio

from stormgpu.engine.run import Run, new_id
from stormgpu.judge.database import open_database
from stormgpu.judge.verdict import judge
from stormgpu.plan.build import make_plan
from stormgpu.spec.load import load_profile
from stormgpu.target.own_lab import OwnLab
from tests.program import write_profile

pytestmark = pytest.mark.lab

PROFILE = {
    "settle": "3s",
    "nodes": [
        {"pool": pool, "count": 1, "gpus": 4, "model": pool} for pool in ("plain", "gang", "contested", "limited")
    ],
    "priorities": {"low": 1, "high": 2},
    "tenants": {"open": {}, "capped": {"quota": 2}},
    "load": [
        {"name": "ok", "tenant": "open", "model": "plain", "jobs": 1, "pods": 2, "runtime": "1s"},
        {"name": "bad", "tenant": "open", "model": "plain", "jobs": 1, "failure_rate": "100%"},
        {"name": "half", "tenant": "open", "model": "gang", "jobs": 1, "pods": 2, "gpus": 3},
        {"name": "victim", "tenant": "open", "model": "contested", "jobs": 1, "gpus": 4, "priority": "low"}
        | {"runtime": "forever", "shutdown": "1s"},
        {"name": "bully", "tenant": "open", "model": "contested", "jobs": 1, "gpus": 4, "priority": "high"}
        | {"kind": "Pod", "start": "4s"},
        {"name": "within", "tenant": "capped", "model": "limited", "jobs": 1, "gpus": 2, "runtime": "forever"},
        {"name": "blocked", "tenant": "capped", "jobs": 1, "start": "4s"},
        {"name": "refused", "tenant": "capped", "jobs": 1, "start": "4s", "kind": "Pod"},
    ],
}


class Quiet:
    def say(self, text):
        pass

    def progress(self, progress):
        self.last = progress


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fates")
    plan = make_plan(load_profile(str(write_profile(folder, **PROFILE))))
    run = Run(plan, OwnLab(), new_id(), folder / "run", [], display := Quiet())
    assert trio.run(run.execute) is None
    run.progress = display.last
    return run


@pytest.fixture(scope="module")
def sql(run):
    with open_database(run.directory.path) as db:
        yield lambda query: db.sql.execute(query).fetchall()


def test_each_job_meets_its_fate(run, sql):
    assert run.manifest.ended == "settled"
    assert dict(sql("SELECT load, state FROM jobs")) == {
        "ok": "succeeded",
        "bad": "failed",
        "half": "pending",
        "victim": "running",
        "bully": "succeeded",
        "within": "running",
        "blocked": "pending",
        "refused": "refused",
    }


def test_none_of_that_is_a_violation(run):
    result = judge(run.directory.path)[run.directory.path]
    assert result.verdict == "pass", result.checks


def test_the_live_state_agrees_with_the_views(run, sql):
    waiting, running, finished, held, _ = run.progress.jobs
    counts = "count_if(state = 'pending'), count_if(state = 'running'), count_if(state NOT IN ('pending', 'running'))"
    assert sql(f"SELECT {counts} FROM jobs") == [(waiting, running, finished)]
    assert sql("SELECT sum(gpus) FROM pods WHERE bound_s IS NOT NULL AND ended_s IS NULL") == [(held,)]


def test_half_a_gang_holds_its_gpus(sql):
    assert sql("SELECT phase FROM pods WHERE job = 'half-0' ORDER BY phase") == [("Pending",), ("Running",)]


def test_a_victim_leaves_before_its_gpus_are_reused_and_comes_back(sql):
    (victim_ended,) = sql("SELECT ended_rv FROM pods WHERE preempted")
    assert victim_ended < sql("SELECT bound_rv FROM pods WHERE job = 'bully-0'")[0]
    assert sql("SELECT job, preemptions FROM jobs WHERE preemptions > 0") == [("victim-0", 1)]


def test_pods_land_on_the_model_they_asked_for(sql):
    assert sql("SELECT DISTINCT model FROM pods JOIN nodes USING (node) WHERE job = 'ok-0'") == [("plain",)]


def test_every_kind_is_captured_and_all_that_we_made_is_labelled(run, sql):
    kinds = {kind for (kind,) in sql("SELECT DISTINCT kind FROM events")}
    assert kinds == {"Job", "Pod", "Node", "Event", "ResourceQuota", "Lease"}
    label = """object ->> '$.metadata.labels."stormgpu.io/run"'"""
    assert sql(f"SELECT DISTINCT {label} FROM events WHERE kind NOT IN ('Event', 'Lease')") == [(run.manifest.id,)]


def test_the_manifest_records_versions_and_settings(run):
    scheduler = run.manifest.components["kube-scheduler"]
    assert "1.34.3" in scheduler.version
    assert scheduler.settings["kube-api-qps"] == "5000"


def test_no_file_holds_a_credential(run):
    assert not [path for path in run.directory.path.rglob("*") if path.is_file() and b"-----BEGIN" in path.read_bytes()]
