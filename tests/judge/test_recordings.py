"""Recordings: other people's jobs, windows, chapters and replay."""

import shutil
from pathlib import Path

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stormgpu.cli.plan import read_profile
from stormgpu.errors import InputError
from stormgpu.judge.database import open_database
from stormgpu.judge.verdict import judge
from stormgpu.judge.window import Window, span
from stormgpu.plan.build import make_plan
from stormgpu.rundir import chapters
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.manifest import Source
from stormgpu.spec.load import load_thresholds
from stormgpu.spec.policies import Tenant
from tests.judge.history import GPU, History, Thing, check, column
from tests.judge.kai import KaiHistory, shares
from tests.judge.night import Night, clock
from tests.program import stormgpu, write_profile

STARVATION = check("starvation", max=30)


@pytest.fixture
def h(tmp_path):
    return Night(tmp_path / "night")


@pytest.mark.parametrize(("start", "verdict"), [(40, "pass"), (41, "fail")])
def test_starvation_is_of_gpu_jobs_and_an_open_wait_within_the_limit_is_no_doubt(h, start, verdict):
    h.pod(10, "train").run(start)
    h.pod(10, "web", gpus=0)
    h.pod(90, "new")
    assert h.judged(STARVATION).verdict == verdict


def test_a_quiet_recording_is_no_pass(h):
    assert h.judged().not_passed() == {"gpu_overcommit": "inconclusive"}


@pytest.mark.parametrize(
    ("since", "until", "limit", "verdict"),
    [(5, 60, 50, "pass"), (-3600, 60, 50, "inconclusive"), (5, 3600, 50, "inconclusive"), (-3600, 60, 5, "fail")],
)
def test_time_that_was_not_recorded_does_not_pass(h, since, until, limit, verdict):
    h.pod(10, "a").run(40)
    assert h.judged(check("starvation", max=limit), since=since, until=until).verdict == verdict


def test_the_report_of_a_window_leaves_the_recordings_own_alone(h):
    h.pod(10, "a").run(40)
    own = Path(stormgpu("report", h.save()).stdout.strip())
    before = own.read_bytes()
    part = Path(stormgpu("report", h.path, "--from", clock(20)).stdout.strip())
    assert (own.name, own.read_bytes()) == ("report.html", before) and part.read_bytes() != before


def test_a_check_that_needs_a_plan_says_so(h):
    h.pod(10, "train").run(11)
    assert "needs a run's plan" in h.judged(check("no_stuck_jobs"))["no_stuck_jobs"].reason


def test_a_wait_that_began_before_the_recording_or_the_window_counts_whole(h):
    h.pod(0, "old", born=-500).run(20)
    h.pod(5, "later").run(70)
    assert column(h.judged(STARVATION)["starvation"], "job", "wait_s") == [("ml/old", 520), ("ml/later", 65)]
    assert column(h.judged(STARVATION, since=60)["starvation"], "job", "wait_s") == [("ml/later", 65)]
    assert column(h.judged(STARVATION, since=25, until=40)["starvation"], "job", "wait_s") == [("ml/later", 35)]


def test_a_service_waits_only_while_it_has_a_pod_waiting_and_none_running(h):
    h.pod(1, "a", owner="ReplicaSet/serve").run(2).gone(10)
    h.pod(60, "b", owner="ReplicaSet/serve").run(63)
    h.pod(61, "c", owner="ReplicaSet/serve")
    assert h.sql("SELECT job, first, from_s, to_s FROM waits ORDER BY from_s") == [
        ("ml/serve", True, 1, 2),
        ("ml/serve", False, 60, 63),
    ]


def test_neither_a_finished_step_nor_a_head_without_gpus_hides_a_wait(h):
    h.pod(1, "first", owner="Workflow/steps").run(2).exit(5)
    h.pod(6, "second", owner="Workflow/steps")
    h.pod(1, "head", gpus=0, owner="RayCluster/ray").run(2)
    h.pod(3, "worker", owner="RayCluster/ray")
    assert column(h.judged(STARVATION)["starvation"], "job", "wait_s") == [("ml/ray", 99), ("ml/steps", 94)]


@pytest.mark.parametrize(("status", "waits"), [({}, [(-20, 120)]), ({"failed": 1}, [])])
def test_a_job_that_a_quota_has_kept_from_any_pod_has_waited_since_it_began(h, status, waits):
    Thing(h, 0, "Job", "ml", "blocked", spec={"parallelism": 1}, status={"startTime": clock(-20), **status})
    assert h.sql("SELECT from_s, wait_s FROM waits") == waits


def test_a_name_that_is_used_again_is_another_job(h):
    h.pod(1, "a", owner="PyTorchJob/nightly#1").run(2).exit(5)
    h.pod(20, "b", owner="PyTorchJob/nightly#2")
    assert h.sql("SELECT job, kind, state FROM jobs") == [
        ("ml/nightly", "PyTorchJob", "succeeded"),
        ("ml/nightly#2", "PyTorchJob", "pending"),
    ]


def test_a_pod_group_is_one_job_that_runs_once_it_is_whole(tmp_path):
    h = Night(tmp_path / "night", "volcano")
    group = Thing(h, 1, "PodGroup", "ml", "gang", spec={"minMember": 2, "queue": "gold"}, status={"phase": "Pending"})
    group.patch(10, status={"phase": "Inqueue"})
    for name, start in (("a", 12), ("b", 50)):
        pod = h.pod(11, name, gpus=4)
        h.changes[-1][2]["metadata"]["annotations"] = {"scheduling.k8s.io/group-name": "gang"}
        pod.run(start)
    assert h.sql(
        "SELECT job, tenant, pods, gpus, admitted_s, started_s FROM jobs", "SELECT from_s, to_s FROM waits"
    ) == [
        [("ml/gang", "gold", 2, 8, 10, 50)],
        [(1, 50)],
    ]


@pytest.mark.parametrize(("gap", "verdict"), [((70, 80), "fail"), ((20, 30), "inconclusive")])
def test_a_gap_excuses_only_what_it_touches(h, gap, verdict):
    h.pod(10, "train").run(60)
    h.gap("Pod", *gap)
    assert h.judged(STARVATION).verdict == verdict
    assert h.judged(STARVATION, until=gap[0] - 1)["capture_complete"].verdict == "pass"


LIVES = st.lists(st.tuples(st.integers(1, 90), st.integers(0, 40), st.integers(1, 60)), min_size=1, max_size=8)


@settings(max_examples=8, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(LIVES, st.integers(1, 98))
def test_a_window_begins_with_what_was_there(tmp_path, lives, since):
    shutil.rmtree(tmp_path / "night", ignore_errors=True)
    h = Night(tmp_path / "night")
    for index, (born, waits, runs) in enumerate(lives):
        h.pod(born, f"p{index}").run(born + waits).gone(born + waits + runs)
    h.gap("Pod", 30.5, 30.75)
    with open_database(h.save(), Window(clock(since + 0.25))) as db:
        seen = db.sql.execute("SELECT pod, started_s <= start_s() FROM pods WHERE created_s <= start_s()").fetchall()
    there = {
        (f"p{i}", born + waits <= since)
        for i, (born, waits, runs) in enumerate(lives)
        if born <= since < born + waits + runs
    }
    assert {(pod, bool(ran)) for pod, ran in seen} == there


def test_times_of_day_and_mistakes(h):
    h.manifest["end_s"] = 30 * 3600
    manifest = RunDir(h.save()).read_manifest()
    assert span(manifest, Window("23:00Z", "2:30Z")) == (23 * 3600, 26.5 * 3600, False)
    assert span(manifest, Window("01:00Z")).from_s == 25 * 3600
    short = msgspec.structs.replace(manifest, end_s=600)
    assert span(short, Window(None, "00:11Z"))[:2] == span(short, Window("23:50Z"))[:2] == (0, 600)
    assert span(manifest, Window(clock(-50), clock(50))) == (0, 50, True)
    for window, words in ((Window("yesterday"), "no clock time"), (Window(clock(9), clock(8)), "nothing was recorded")):
        with pytest.raises(InputError, match=words):
            span(manifest, window)


def test_a_chapter_goes_only_once_the_next_covers_the_retention(h):
    run = RunDir(h.save())
    manifest = run.read_manifest()
    manifest.sources = {f"chapter-{n:08}": Source(from_s=10 * n) for n in range(1, 5)}
    for name in manifest.sources:
        (run.capture / name).mkdir()
    for on_disk in (4, 3):
        chapters.expire(run, manifest, 29)
        assert [source.from_s for source in manifest.sources.values()] == [20, 30, 40]
        assert len(list(run.capture.glob("chapter-*"))) == on_disk


def test_thresholds_are_read_with_their_places(tmp_path):
    (file := tmp_path / "limits.yaml").write_text("- starvation: {max: 1h, tenant: team.a}\n- idle_gpus\n")
    assert [(each.name, each.limit) for each in load_thresholds(file)] == [("starvation", 3600), ("idle_gpus", None)]
    file.write_text("checks:\n  - starvaton: {max: 1h}\n")
    with pytest.raises(InputError, match=r"limits\.yaml:2.*did you mean 'starvation'"):
        load_thresholds(file)


def replayed(h, overrides=(), **load):
    path = write_profile(
        h.path.parent, load=[{"name": "r", "trace": str(h.path if h.path.exists() else h.save()), **load}]
    )
    return make_plan(read_profile(str(path), overrides))


def test_a_replay_restores_what_was_there_and_says_what_it_assumed(h):
    Thing(h, 0, "ResourceQuota", "ml", "gpus", status={"hard": {f"requests.{GPU}": "12"}})
    h.pod(1, "early", 4, priority=7, priorityClassName="system-high").run(2, "n1").exit(50)
    h.pod(3, "gone").run(4).exit(5)
    h.pod(10, "queued", 8).run(60).exit(80)
    h.pod(30, "never", 2)
    h.pod(31, "endless", namespace="other").run(32)
    h.pod(45, "late")
    plan = replayed(h, speedup=2, **{"from": clock(20), "to": clock(40)})
    head = 3.1
    assert [(job.job, job.origin, job.at_s, job.gpus, job.runtime_s, job.was_on) for job in plan.jobs()] == [
        ("r-early", "ml/early", 0, 4, 15 + head, ("n1",)),
        ("r-queued", "ml/queued", head, 8, 10, ("n0",)),
        ("r-never", "ml/never", 8.15, 2, 10, ()),
        ("r-endless", "other/endless", 8.65, 1, None, ("n0",)),
    ]
    assert plan.tenants == {"ml": Tenant(quota=12), "other": Tenant()}
    assert (plan.priorities["high"].value, [node.name for node in plan.nodes]) == (7, ["n0", "n1"])
    assert [note.rpartition("for what ")[2] for note in plan.notes if "assumed" in note] == [
        "never ran: 20.0 s, for ml/never",
        "had not ended: for ever, for other/endless",
    ]
    changed = replayed(h, ["tenants.ml.quota=3", "scheduler=volcano"])
    assert (changed.tenants["ml"].quota, changed.profile.scheduler) == (3, "volcano")
    assert not any(job.was_on for job in changed.jobs())
    with pytest.raises(InputError, match="no tenant mll; it has ml, other"):
        replayed(h, ["tenants.mll.quota=3"])


def test_a_replay_of_kai_restores_the_queues_that_take_jobs(tmp_path):
    h = Night(tmp_path / "night", "kai")
    h.groups = KaiHistory.groups
    Thing(h, 0, "Queue", None, "all", spec={"resources": shares(16)})
    gpu = {"quota": 4, "limit": 6, "overQuotaWeight": 3}
    Thing(h, 0, "Queue", None, "vision", spec={"parentQueue": "all", "resources": shares(gpu=gpu)})
    h.thing(1, "PodGroup", "pg", "Job/train", spec={"queue": "vision", "minMember": 2})
    grouped = {"metadata": {"annotations": {"pod-group-name": "pg"}}, "schedulerName": "kai-scheduler"}
    for number in range(2):
        h.pod(1, f"train-{number}", 2, "Job/train", **grouped).run(10).exit(50)
    plan = replayed(h)
    assert [(job.origin, job.tenant, job.pods, job.gpus) for job in plan.jobs()] == [("ml/train", "vision", 2, 4)]
    assert (plan.profile.scheduler, plan.tenants) == ("kai", {"vision": Tenant(quota=4, borrow=2, queue="vision")})
    assert {each["metadata"]["name"]: each["spec"].get("parentQueue") for each in plan.profile.manifests} == {
        "all": None,
        "vision": "all",
    }
    [_, raised] = replayed(h, ["tenants.vision.quota=8"]).profile.manifests
    assert raised["spec"]["resources"]["gpu"] == {"quota": 8, "limit": 10, "overQuotaWeight": 3}
    elsewhere = replayed(h, ["scheduler=kueue"])
    assert (elsewhere.profile.manifests, elsewhere.tenants) == ([], {"vision": Tenant(quota=4, borrow=2, weight=3)})
    assert not [note for note in plan.notes if "no queue" in note]


def test_a_run_is_no_trace_and_has_no_window(tmp_path):
    run = History(tmp_path / "run")
    with pytest.raises(InputError, match="only a recording can be a trace"):
        replayed(run)
    with pytest.raises(InputError, match="only a recording can be cut"):
        judge(run.path, (), Window("01:00"))
