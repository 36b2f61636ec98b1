"""Drills that should not pass do not. The shipped ones are in tests/drills."""

import pytest

from tests.program import run

SMALL = {"load": [{"name": "a", "jobs": 20, "arrival": {"constant": "5/s"}}]}


@pytest.mark.lab
def test_the_only_scheduler_killed_for_ever_fails_recovery(tmp_path):
    faults = [{"at": "2s", "kind": "controller-kill", "target": "scheduler", "for": "forever"}]
    checks = [{"recovery_time": {"max": "8s"}}, {"failover_time": {"max": "8s"}}]
    outcome = run(tmp_path, SMALL | {"faults": faults, "checks": checks})
    assert outcome.code == 1, outcome
    assert outcome.failed == {"recovery_time", "failover_time", "no_stuck_jobs"}


@pytest.mark.lab
def test_a_fault_with_no_effect_is_inconclusive(tmp_path):
    faults = [
        {"at": "1s", "kind": "partition", "count": 1, "for": "500ms"},
        {"at": "1s", "kind": "controller-pause", "target": "scheduler", "for": "200ms"},
        {"when": {"pending": 20}, "kind": "pod-kill"},
    ]
    outcome = run(tmp_path, SMALL | {"faults": faults, "checks": [{"recovery_time": {"max": "1m"}}]})
    assert outcome.code == 3, outcome
    problems = sorted(row["problem"] for row in outcome.check("faults_landed")["rows"])
    assert problems == ["its trigger never fired", "no effect was observed", "no effect was observed"]
    assert outcome.check("recovery_time")["verdict"] == "inconclusive"
    assert outcome.check("gpu_overcommit")["verdict"] == "pass"


@pytest.mark.lab
def test_demanding_identical_placement_fails_and_shows_the_first_difference(tmp_path):
    profile = {
        "settle": "1s",
        # Five pods meet the same five of 64 equal nodes by chance once in 900 million times.
        "nodes": [{"pool": "gpu", "count": 64, "gpus": 1}],
        "load": [{"name": "a", "jobs": 5, "kind": "Pod", "arrival": "lockstep", "runtime": "forever"}],
        "checks": [{"determinism": {"placement": "100%", "shape": "100%"}}],
    }
    outcome = run(tmp_path, profile, "--repeat", 2)
    assert outcome.code == 1, outcome
    verdicts = {
        check["stat"]: check["verdict"] for check in outcome.verdict["checks"] if check["name"] == "determinism"
    }
    assert verdicts == {"ran": "pass", "order": "pass", "placement": "fail", "shape": "pass"}
    first, second = outcome.check("determinism", "placement")["rows"]
    assert first["job"] == second["job"]
    assert first["node"] != second["node"]
    assert f"part at decision {first['decision']}" in outcome.output

    outcome.path /= "repeat-1"
    seconds = "SELECT count(DISTINCT object ->> '$.metadata.creationTimestamp') AS n FROM events WHERE kind = 'Pod'"
    assert outcome.sql(seconds) == [{"n": 5}]
    overlap = "SELECT job FROM jobs QUALIFY due_s < lag(started_s) OVER (ORDER BY job)"
    assert outcome.sql(overlap) == []


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"kind": "controller-kill", "target": "sheduler"}, "scheduler"),
        ({"kind": "node-loss", "nodes": ["gpu-99"]}, "gpu-99"),
        ({"kind": "node-loss", "count": 5}, "5"),
    ],
)
def test_a_fault_that_cannot_be_aimed_is_refused_before_anything_starts(tmp_path, fault, named):
    outcome = run(tmp_path, SMALL | {"faults": [fault]})
    assert outcome.code == 2, outcome
    assert named in outcome.output
    assert not outcome.path.exists()
