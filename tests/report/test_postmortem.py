"""explain, recipes, export and the Python API."""

import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import duckdb
import pytest

import stormgpu as api
from stormgpu.errors import InputError
from stormgpu.judge.database import open_database
from stormgpu.judge.export import export
from stormgpu.judge.session import open_session
from stormgpu.judge.window import Window
from stormgpu.report.story import explain
from stormgpu.spec.recipes import recipes
from stormgpu.spec.views import views
from tests.judge.history import History, Thing
from tests.judge.telemetry import Sampled
from tests.program import PROGRAM, run, stormgpu
from tests.rundir.test_formats import ROOT

BLOWS = Path(__file__).with_name("blows.yaml")


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """hog holds 6 of n0's 8 GPUs and uses none, so big waits. urgent takes n1 from victim, and then loses it."""
    h = Sampled(tmp_path_factory.mktemp("story") / "run")
    h.ran("hog", 0, gpus=6)
    full = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "2 Insufficient gpu"}
    h.job("big", 10, gpus=4).pod().patch(10, status={"conditions": [full]})
    h.ran("small", 20, until=30)
    victim = h.ran("victim", 0, node="n1", gpus=8, tenant="b", priority="low")
    urgent = h.ran("urgent", 40, node="n1", gpus=8, tenant="b", priority="high")
    h.changes[:] = [(40.5 if thing is urgent.pods[0] else at, thing, patch) for at, thing, patch in h.changes]
    victim.pods[0].preempt(40)
    said = {
        "reason": "Preempted",
        "involvedObject": {"uid": victim.pods[0].uid},
        "related": {"uid": urgent.pods[0].uid},
    }
    Thing(h, 40, "Event", "storm-b", "e", **said)
    h.fault("node-loss", "n1", 60)
    h.nodes["n1"].down(66)
    urgent.pods[0].evict(70)
    Thing(h, 0, "Lease", "kube-system", "s", spec={"holderIdentity": "a"}).patch(5, spec={}).patch(
        65, spec={"holderIdentity": "b"}
    )
    h.samples(0, (0, 100, 0))
    return h.save()


def told(path, name):
    with open_database(path) as db:
        return explain(db, name)


def test_each_job_gets_its_true_cause(story):
    assert "At 40.0 s: Preempted by urgent (tenant b, priority high), reason preempt." in told(story, "victim").causes
    first, *rest = told(story, "big").causes
    assert re.fullmatch(
        r"It waited 90.0 s and never started, .* for capacity: GPUs .*, held by hog \(tenant a.*", first
    )
    assert rest[-2:] == [
        "The cluster's own words: 2 Insufficient gpu.",
        "2 jobs that came later went ahead: small, urgent.",
    ]
    lost = told(story, "urgent")
    assert "The fault node-loss-1 took 1 pod on n1" in lost.causes[-1]
    assert "19.5 s running" in lost.closing[0] and "10.0 s dead before that was noticed" in lost.closing[0]
    assert told(story, "small").causes == []


def test_a_reason_counts_for_all_its_time_whatever_its_numbers_and_a_failure_is_a_cause(tmp_path):
    h = History(tmp_path / "run")
    pod = h.job("x", 0).pod()
    for at, words in [(0, "a taint"), *((at, f"{at} Insufficient gpu") for at in range(30, 90, 10))]:
        pod.patch(
            at, status={"conditions": [{"type": "PodScheduled", "status": "False", "reason": "U", "message": words}]}
        )
    h.ran("crash", 1, kind="Pod").pods[0].exit(5, 137)
    h.missed_fault("controller-kill", "kube-scheduler-0", 5, 7)
    assert told(h.save(), "x").causes == [
        "It waited 100.0 s and never started, for nothing that we can see: nodes had room.",
        "The cluster's own words: 80 Insufficient gpu.",
        "1 job that came later went ahead: crash.",
    ]
    assert told(h.path, "crash").causes == ["It failed: exit code 137."]


def test_a_pod_and_a_node_have_stories_and_a_wrong_name_gets_the_nearest(story):
    assert told(story, "storm-b/victim-0").title.startswith("Pod victim-0 (Failed), of job victim")
    assert "displaced urgent" in told(story, "node/n1").causes[0]
    with pytest.raises(InputError) as error:
        told(story, "victm")
    assert error.value.hint == "Did you mean 'victim'?"


def assert_true_causes(outcome, scheduler):
    def causes(job):
        done = stormgpu("explain", outcome.path, job)
        assert done.returncode == 0, done.stderr
        return done.stdout.partition("\n\n")[0]

    starved = causes("starved-0")
    assert re.search("for quota: .*, held by hog-0", starved.splitlines()[1]) and "went ahead: small-" in starved
    # Nothing is preempted for a device, so there the victim keeps its node until the fault.
    assert "The fault node-loss-1 took 1 pod" in causes("victim-0" if scheduler == "dra" else "urgent-0")
    if scheduler != "dra":
        assert "Releasing" not in causes("victim-0")
        assert any("Preempted" in line and "urgent-0" in line for line in causes("victim-0").splitlines())


@pytest.mark.lab
def test_on_a_real_run(tmp_path):
    outcome = run(tmp_path, BLOWS)
    assert_true_causes(outcome, "kube")
    assert "starved-0" in (outcome.path / "report.html").read_text()
    assert outcome.sql("SELECT DISTINCT utilization FROM gpu_samples WHERE job = 'hog-0'") == [{"utilization": 90}]


ANSWERS = {
    "longest-waits": {"job": "big", "wait_s": 90, "main_reason": "2 Insufficient gpu"},
    "wait-reasons": {"words": "N Insufficient gpu", "jobs": 1, "seconds": 90},
    "waits-by-size": {"gpus": 1, "max_s": 0},
    "who-preempted-whom": {"victim": "victim", "preemptor": "urgent", "preemptor_priority": "high"},
    "preemption-cost": {"tenant": "b", "lost_gpu_s": 320},
    "stranded-gpus": {"node": "n0", "stranded_gpu_s": 2 * 90 - 10},
    "around-faults": {"phase": "before", "mean_gpus_held": 14, "mean_jobs_waiting": 2},
    "slowest-recoveries": {"job": "urgent", "unended": True, "detection_s": 6},
    "cost-by-tenant": {"tenant": "b", "cost": pytest.approx(8 * 99.5 / 3600 * 2)},
    "held-but-idle": {"job": "hog", "mean_percent": 0},
    "gpu-health": {"gpu_uuid": "n0-G0", "events": None},
    "overtaken": {"job": "big", "passed_by": 2},
    "where-time-goes": {"step": "1 submitting", "max_s": 0},
    "leader-changes": {"previous": "a", "holder": "b", "after_s": 5},
}


def test_the_recipes_give_the_right_answers(story):
    with open_session([story]) as session:
        for name, expected in ANSWERS.items():
            columns, rows = session.recipe(name, {})
            first = dict(zip(columns, next(rows), strict=True))
            assert {key: first[key] for key in expected} == expected, name


def test_every_recipe_runs_on_every_recorded_run_at_once():
    with open_session(sorted(each.parent for each in ROOT.glob("tests/data/*/manifest.json"))) as session:
        answers = {name: session.recipe(name, {}) for name in recipes()}
        assert len(answers) >= 15 and all(columns[0] == "run" for columns, _ in answers.values())
        assert all(list(answers[name][1]) for name in ("quota-pressure", "slowest-api-calls", "partial-gangs"))
        _, rows = session.query("SELECT run, count(*) FROM jobs JOIN runs USING (run) GROUP BY run ORDER BY run", "")
        assert [(Path(path).name, jobs) for path, jobs in rows][:2] == [("format-1", 6), ("format-2", 2)]


def test_the_state_at_an_instant(story):
    db = api.open_run(story).cursor()
    assert db.sql("SELECT node, free, jobs FROM cluster_at(25)").fetchall() == [
        ("n0", 1, ["hog", "small"]),
        ("n1", 0, ["victim"]),
    ]
    assert db.sql("SELECT job, waited_s FROM jobs_at(50) WHERE state = 'waiting'").fetchall() == [
        ("big", 40),
        ("victim", 10),
    ]


@pytest.mark.parametrize(
    ("query", "hint"),
    [("FROM job", "the view jobs"), ("SELECT waits_s FROM jobs", "wait_s, in critical_path, selected_waits, waits")],
)
def test_a_mistake_gets_the_nearest_name(story, query, hint):
    with open_session([story]) as session, pytest.raises(InputError) as error:
        session.query(query, "")
    assert hint in error.value.hint


def test_the_prompt_completes_survives_a_mistake_and_remembers(story, tmp_path):
    ours, theirs = pty.openpty()
    env = {**os.environ, "XDG_STATE_HOME": str(tmp_path), "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    with subprocess.Popen([PROGRAM, "sql", story], stdin=theirs, stdout=theirs, stderr=theirs, env=env) as child:
        os.close(theirs)
        try:
            for keys, awaited in (
                (b"", b"sql>"),
                (b"FROM zzz;\r", b"SHOW TABLES"),
                (b"SELECT max(peak_gpus) + 1000 FROM tenant_us\t", b"age"),
                (b";\r", b"1008"),
            ):
                os.write(ours, keys)
                seen = b""
                while awaited not in seen:
                    seen += os.read(ours, 4096)
        finally:
            child.kill()
            os.close(ours)
    assert "FROM tenant_usage;" in (tmp_path / "stormgpu/sql-history").read_text()


def test_exports_need_no_stormgpu_and_overwrite_nothing(story, tmp_path):
    for name in ("run.duckdb", "parquet"):
        assert [stormgpu("export", story, tmp_path / name).returncode for _ in range(2)] == [0, 2]
    with duckdb.connect(tmp_path / "run.duckdb", read_only=True) as db:
        assert {name for (name,) in db.sql("SHOW TABLES").fetchall()} == set(views())
        assert db.sql("SELECT sum(held), end_s(), year(utc(0)) FROM cluster_at(25)").fetchall() == [(15, 100, 2026)]
        assert db.sql("SELECT object ->> 'reason' FROM events WHERE kind = 'Event'").fetchall() == [("Preempted",)]
        assert db.sql(
            "SELECT count(*) FROM read_parquet(?)", params=[f"{tmp_path}/parquet/jobs.parquet"]
        ).fetchall() == [(5,)]


COMMANDS = [("explain", "big"), ("sql", "longest-waits"), ("report",), ("export", "out.duckdb"), ("compare", "run")]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_damage_is_marked_and_what_is_no_run_is_refused(story, tmp_path, command):
    copy = shutil.copytree(story, tmp_path / "run")

    def asked():
        done = stormgpu(command[0], "run", *command[1:], cwd=tmp_path)
        page = (copy / "report.html").read_text() if command[0] == "report" and not done.returncode else ""
        return done.returncode, done.stdout + done.stderr + page

    [segment] = (copy / "capture/run/events").glob("*.arrows")
    segment.write_bytes(segment.read_bytes()[: segment.stat().st_size // 2])
    shutil.rmtree(copy / "capture/run/fault_steps")
    code, said = asked()
    assert code == 0 and ("partial data" in said or "Partial" in said)
    (copy / "manifest.json").write_text(json.dumps({"format": 99}))
    code, said = asked()
    assert code == 2 and "Upgrade stormgpu" in said
    (copy / "manifest.json").unlink()
    code, said = asked()
    assert code == 2 and "not a run directory" in said


def test_an_export_that_cannot_spill_enough_is_made_with_more_memory(story, tmp_path, monkeypatch):
    monkeypatch.setattr("stormgpu.judge.database._FRUGAL_MEMORY", "1MB")
    export(story, Window(), tmp_path / "parquet", lambda db: None)
    assert {path.stem for path in (tmp_path / "parquet").iterdir()} == set(views())
