"""Every fault of nodes and pods, overlapping in one run on the real lab. Each has a node, and a job, of its own."""

import pytest

from tests.program import run

pytestmark = pytest.mark.lab

FAULTS = {
    "returns": {"kind": "node-loss", "for": "10s"},
    "never": {"kind": "node-loss"},
    "deleted": {"kind": "node-loss", "delete": True, "for": "10s"},
    "drain": {"kind": "node-drain", "for": "5s"},
    "flap": {"kind": "node-flap", "for": "7s", "period": "3s"},
    "gpu": {"kind": "gpu-failure", "gpus": 2, "for": "5s"},
    "crash": {"kind": "pod-kill"},
    "delete": {"kind": "pod-kill", "graceful": True},
    "drop": {"kind": "partition", "for": "10s"},
    "deaf": {"kind": "partition", "mode": "inbound", "for": "6s"},
    "slow": {"kind": "latency", "delay": "500ms", "for": "6s"},
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    # The nodes that die have a spare, which is cordoned while the jobs are first placed.
    spared = ("never", "deleted")
    nodes = [{"pool": name, "count": 1, "gpus": 4, "model": name} for name in FAULTS]
    nodes += [{"pool": f"spare-{name}", "count": 1, "gpus": 4, "model": name} for name in spared]
    load = [{"name": name, "jobs": 1, "start": "2s", "model": name, "gpus": 2, "runtime": "forever"} for name in FAULTS]
    load += [
        {"name": f"late-{name}", "jobs": 1, "start": "7s", "model": name, "kind": "Pod"} for name in ("deaf", "slow")
    ]
    load += [{"name": "gang", "jobs": 1, "start": "2s", "pods": 2, "gpus": 3, "model": "half", "runtime": "forever"}]
    nodes += [{"pool": "half", "count": 1, "gpus": 4, "model": "half"}]
    faults = [{"at": "5s", "pool": name, **fault} for name, fault in FAULTS.items()]
    faults += [{"kind": "node-drain", "pool": f"spare-{name}", "for": "4s"} for name in spared]
    faults += [
        {"when": {"job": "gang-0", "bound": "50%"}, "kind": "latency", "pool": "half", "delay": "1ms", "for": "5s"}
    ]
    checks = [{"recovery_time": {"max": "30s"}}, {"work_lost": {"max": 1000}}]
    profile = {"settle": "3s", "nodes": nodes, "load": load, "faults": faults, "checks": checks}
    return run(tmp_path_factory.mktemp("nodes"), profile)


def column(outcome, query):
    return [value for row in outcome.sql(query) for value in row.values()]


def test_all_land_and_kubernetes_recovers(outcome):
    assert outcome.code == 0, outcome
    assert outcome.check("faults_landed")["examined"] == len(FAULTS) + 3
    assert outcome.check("no_bind_to_dead_node")["verdict"] == "pass"
    assert "node grace 6 s (stock 50 s)" in outcome.output


def test_all_are_journalled_and_healed(outcome):
    assert (outcome.path / "undo.jsonl").read_text().count('"undo":') == len(FAULTS) + 3
    assert (
        column(
            outcome,
            "SELECT id FROM faults WHERE NOT coalesce(injected_s <= healed_s AND healed_s <= restored_s, false)",
        )
        == []
    )


def test_the_right_jobs_are_displaced(outcome):
    displaced = {job.removesuffix("-0") for job in column(outcome, "SELECT job FROM recoveries WHERE recovered_s > 0")}
    # A flapping node's pods go only if its taint outlasts their toleration.
    assert displaced - {"flap"} == {"returns", "never", "deleted", "drain", "gpu", "crash", "delete", "drop"}


def test_a_lost_nodes_pod_dies_and_a_partitioned_nodes_pod_lives_until_told(outcome):
    codes = "SELECT exit_code FROM pods WHERE job IN ('returns-0', 'drop-0') AND ended_s IS NOT NULL ORDER BY job"
    assert column(outcome, codes) == [143, 137]


def test_a_pod_on_a_node_that_never_returns_stays_terminating(outcome):
    assert column(outcome, "SELECT deleting_s IS NOT NULL AND ended_s IS NULL FROM pods WHERE node = 'never-0'") == [
        True
    ]


def test_nodes_end_as_their_faults_say(outcome):
    last = "SELECT node FROM node_states WHERE to_s IS NULL AND NOT (ready AND schedulable AND gpus = 4) ORDER BY node"
    assert column(outcome, last) == ["deleted-0", "never-0"]
    assert column(outcome, "SELECT name FROM events WHERE kind = 'Node' AND type = 'DELETED'") == ["deleted-0"]
    assert column(outcome, "SELECT gpus FROM node_states WHERE node = 'gpu-0' ORDER BY from_s") == [4, 2, 4]


def test_a_flapping_node_turns_not_ready_again_and_again(outcome):
    states = column(outcome, "SELECT ready FROM node_states WHERE node = 'flap-0' ORDER BY from_s")
    assert "".join("R" if ready else "N" for ready in states).count("RN") >= 2


def test_a_deaf_node_stays_ready_and_starts_nothing(outcome):
    assert column(outcome, "SELECT bool_and(ready) FROM node_states WHERE node = 'deaf-0'") == [True]
    held = (
        "SELECT p.started_s >= f.injected_s + 6 FROM pods p, faults f WHERE job = 'late-deaf-0' AND target = 'deaf-0'"
    )
    assert column(outcome, held) == [True]


def test_latency_delays_both_ways(outcome):
    assert column(outcome, "SELECT started_s - due_s >= 1 FROM jobs WHERE load = 'late-slow'") == [True]


def test_a_trigger_waits_for_its_state(outcome):
    fired = """SELECT f.injected_s >= min(p.bound_s) FROM faults f, pods p
        WHERE target = 'half-0' AND job = 'gang-0' GROUP BY f.injected_s"""
    assert column(outcome, fired) == [True]
