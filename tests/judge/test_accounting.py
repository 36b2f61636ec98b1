"""A check says whom it excused or could not judge, and what the machine or the cluster rules out is no fail."""

import json

import pytest

from stormgpu.judge import determinism
from stormgpu.judge.comparison import compare
from stormgpu.judge.database import open_database
from stormgpu.judge.result import Result
from stormgpu.judge.window import Window
from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.profile import Check, Profile
from stormgpu.spec.site import Site
from tests.judge.history import History, check, column
from tests.program import stormgpu

SPREAD = {"topologySpreadConstraints": [{"whenUnsatisfiable": "DoNotSchedule"}]}


def test_every_output_names_those_set_aside(h):
    h.ran("hog", gpus=8)
    h.ran("small", node="n1")
    for name in ("large-1", "large-2"):
        h.waiting(name, gpus=8)
    h.waiting("spread", spec=SPREAD)
    path = h.save()
    done = stormgpu("check", path)
    [stuck] = (
        each for each in json.loads((path / "verdict.json").read_text())["checks"] if each["name"] == "no_stuck_jobs"
    )
    assert (done.returncode, stuck["verdict"]) == (3, "inconclusive")
    assert stuck["excused"] == [{"reason": "no node has room for it", "count": 2}]
    assert stuck["unjudged"] == [{"reason": "nodes have room, but its pod has a spread constraint", "count": 1}]
    for text in (done.stdout, (path / "report.html").read_text()):
        assert "2 excused: no node has room for it (large-1, large-2)" in text and "1 not judged: nodes have" in text


@pytest.mark.parametrize(
    ("excused", "unjudged", "verdict"),
    [("'why'", "NULL", "pass"), ("NULL", "'why'", "inconclusive"), ("NULL", "NULL", "fail")],
)
def test_a_users_check_can_set_subjects_aside_too(h, excused, unjudged, verdict):
    h.ran("x")
    own = Check(name="own", sql=f"SELECT job, {excused} AS excused, {unjudged} AS unjudged FROM jobs")
    assert h.judge(own)["own"].verdict == verdict


@pytest.mark.parametrize(("busy", "verdict"), [(0.84, "fail"), (0.85, "inconclusive")])
def test_a_saturated_machine_fails_no_check_of_speed_and_hides_no_overcommit(h, busy, verdict):
    h.manifest["cpu_busy"] = busy
    h.ran("slow", start=30, gpus=8)
    h.ran("over", start=31)
    results = h.judge(check("queue_wait", max=5), check("gpus_held", max=1))
    assert results.not_passed() == {"queue_wait": verdict, "gpu_overcommit": "fail", "gpus_held": "fail"}


@pytest.mark.parametrize(("busy", "finding"), [(0.5, "regression"), (0.9, "cannot tell")])
def test_a_saturated_machine_shows_no_regression(tmp_path, busy, finding):
    for side, wait_s in (("before", 1), ("after", 30)):
        for number in (1, 2, 3):
            h = History(tmp_path / side / f"repeat-{number}")
            h.repeat, h.manifest["cpu_busy"] = 3, busy if side == "after" else 0.5
            h.ran("x", start=wait_s + number / 10)
            h.save()
    assert compare((tmp_path / "before", tmp_path / "after"), (Window(), Window())).finding == finding


@pytest.mark.parametrize(("off", "verdict"), [("preemption", "inconclusive"), ("gangs", "fail")])
def test_only_a_feature_that_a_check_needs_makes_it_inconclusive_by_being_off(h, off, verdict):
    turned_off = {off: "a setting"}
    h.manifest["cluster"] = UsersCluster(site=Site(context="c"), server="", identity="", turned_off=turned_off)
    h.job("x")
    h.ran("y", start=30)
    assert h.judge(check("queue_wait", max=5))["queue_wait"].verdict == verdict


@pytest.mark.parametrize(("until", "verdict"), [(330, "pass"), (3700, "inconclusive")])
def test_a_quiet_watch_of_events_that_expires_has_missed_nothing(tmp_path, until, verdict):
    h = History(tmp_path / "run", end=4000)
    h.ran("x")
    h.gap("Event", 20, until)
    results = h.judge()
    assert (results.verdict, len(column(results["capture_complete"], "kind"))) == (verdict, verdict != "pass")


def test_lockstep_jobs_that_start_in_reverse_over_seconds_are_out_of_order(tmp_path):
    histories = []
    for name, order in (("repeat-1", range(40)), ("repeat-2", reversed(range(40)))):
        h = History(tmp_path / name, nodes={"n0": 64})
        for place, n in enumerate(order):
            h.ran(f"x{n:02}", start=10 + place * 0.08, kind="Pod", lockstep=True)
        result = Result(verdict="pass", checks=[], run="", profile="", scheduler="", seed=0, ended="", duration_s=0)
        with open_database(h.save()) as db:
            histories.append(determinism.history(db, result))
    scores = determinism.compare(histories, Profile(name="story", checks=[check("determinism", order=1.0)]))
    assert [each.verdict for each in scores if each.stat == "order"] == ["fail"]
