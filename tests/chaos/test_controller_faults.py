"""The faults of the control plane that no shipped profile has, in turn on one lab with replicas of everything."""

import pytest

from tests.program import run

pytestmark = pytest.mark.lab

FAULTS = [
    {"at": "2s", "kind": "controller-kill", "target": "scheduler", "replica": "follower"},
    {"at": "6s", "kind": "controller-kill", "target": "scheduler", "graceful": True},
    # A thawed controller manager would run jobs twice. A thawed scheduler does no harm where there is room to spare.
    {"at": "12s", "kind": "controller-pause", "target": "scheduler", "for": "8s"},
    {"at": "14s", "kind": "partition", "target": "controller-manager", "mode": "reset", "for": "6s"},
    {"at": "26s", "kind": "partition", "target": "scheduler", "mode": "inbound", "for": "6s"},
    {"at": "28s", "kind": "latency", "target": "controller-manager", "delay": "100ms", "for": "3s"},
    {"at": "36s", "kind": "controller-kill", "target": "apiserver"},
]
JOBS = 130


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    profile = {
        "lab": {"replicas": {"scheduler": 2, "controller-manager": 2, "apiserver": 2}},
        "nodes": [{"pool": "gpu", "count": 8, "gpus": 8}],
        "load": [{"name": "a", "jobs": JOBS, "arrival": {"constant": "3/s"}, "runtime": "200ms"}],
        "faults": FAULTS,
        "checks": [{"failover_time": {"max": "30s"}}],
    }
    return run(tmp_path_factory.mktemp("controllers"), profile)


def test_all_land_and_no_job_is_lost(outcome):
    assert outcome.code == 0, outcome
    assert outcome.check("faults_landed")["examined"] == len(FAULTS)
    assert outcome.check("single_leader")["examined"] > JOBS
    assert outcome.verdict["jobs"] == {"succeeded": JOBS}


def test_confirmation_is_what_was_observed(outcome):
    evidence = [fault["evidence"] for fault in outcome.verdict["faults"]]
    assert evidence[2].startswith("stopped, and the lease")
    assert evidence[3:6] == ["the relay reset connections", "the relay held bytes", "the relay held bytes"]


def test_the_follower_and_the_leader_are_told_apart(outcome):
    follower, leader = (fault["target"] for fault in outcome.verdict["faults"][:2])
    before = "SELECT DISTINCT replica FROM writes WHERE resource = 'pods/binding' AND received_s < 6"
    assert outcome.sql(before) == [{"replica": leader}]
    exits = outcome.sql("SELECT replica, code = -9 AS hard FROM exits ORDER BY t_s LIMIT 2")
    assert exits == [{"replica": follower, "hard": True}, {"replica": leader, "hard": False}]


def test_a_leader_that_is_cut_off_is_replaced(outcome):
    acted = (
        "SELECT count(DISTINCT replica) AS n FROM writes WHERE component = 'controller-manager' AND resource = 'pods'"
    )
    assert outcome.sql(acted) == [{"n": 2}]
