"""Runs that skip idle time, on the real binaries."""

import platform
import time

import pytest

from tests.program import run, running

pytestmark = [pytest.mark.lab, pytest.mark.skipif(platform.machine() != "x86_64", reason="skipping needs x86-64")]
STOCK = {"lab": {"timers": "stock"}, "nodes": {"count": 3, "gpus": 8}}


def skipped(outcome):
    assert (outcome.manifest["clock"], outcome.manifest["why_real"]) == ("skip", None)
    assert outcome.verdict["real_s"] == pytest.approx(
        outcome.verdict["duration_s"] - outcome.manifest["skipped_s"], abs=0.01
    )
    return outcome.manifest["skipped_s"] > 0 and "of real time" in outcome.output


@pytest.mark.parametrize("scheduler", ["kube", "kueue"])
def test_jobs_of_an_hour_take_an_hour_of_the_clusters_time(tmp_path, scheduler):
    load = [{"name": "train", "jobs": 4, "gpus": 8, "runtime": "1h"}, {"name": "lazy", "jobs": 1, "start": "65m"}]
    load[1] |= {"runtime": "20m", "utilization": "0%"}
    profile = STOCK | {"load": load, "checks": [{"idle_gpus": {"max": "10m"}}]}
    outcome = run(tmp_path, profile, "--scheduler", scheduler)
    assert skipped(outcome) and outcome.verdict["jobs"] == {"succeeded": 5}
    assert [each["name"] for each in outcome.verdict["checks"] if each["verdict"] != "pass"] == ["idle_gpus"]
    [idle] = outcome.check("idle_gpus")["rows"]
    assert (idle["job"], idle["idle_s"]) == ("lazy-0", pytest.approx(1200, abs=5))
    spans = outcome.sql("SELECT ended_s - started_s AS s FROM pods WHERE gpus = 8")
    assert [each["s"] for each in spans] == pytest.approx([3600] * 4, abs=5)
    # The API server's own stamp is in whole seconds.
    [stamp] = outcome.sql("""
        SELECT epoch(CAST(object ->> '$.metadata.creationTimestamp' AS TIMESTAMP)) - epoch(utc(t_s)) AS ahead_s
        FROM events WHERE kind = 'Job' AND type = 'ADDED' AND name = 'lazy-0'
    """)
    assert -5 < stamp["ahead_s"] <= 0


def test_a_lost_node_is_noticed_and_emptied_on_stock_timers(tmp_path):
    load = [{"name": "train", "jobs": 2, "gpus": 8, "runtime": "30s"}]
    faults = [{"at": "5s", "kind": "node-loss", "pick": "busiest", "for": "6m30s"}]
    outcome = run(tmp_path, STOCK | {"load": load, "faults": faults})
    assert outcome.code == 0 and skipped(outcome) and outcome.manifest["timers"]["node_grace"]["seconds"] == 50
    [fault], [pod] = outcome.verdict["faults"], outcome.sql("SELECT deleting_s FROM pods WHERE deleting_s IS NOT NULL")
    # The last heartbeat was up to 10 s earlier, and the controller looks every 5 s.
    assert 40 <= fault["confirmed_s"] - fault["injected_s"] <= 65
    assert pod["deleting_s"] - fault["confirmed_s"] == pytest.approx(300, abs=7)


def test_leaders_change_only_for_a_fault_and_a_restarted_program_has_the_time(tmp_path):
    faults = [
        {"at": "2m", "kind": "controller-kill", "target": "scheduler"},
        {"at": "3m", "kind": "controller-pause", "target": "scheduler", "for": "40s"},
    ]
    profile = {
        "lab": {"timers": "stock", "replicas": {"scheduler": 2}},
        "load": [{"name": "a", "jobs": 28, "arrival": {"constant": "6/m"}, "runtime": "5s"}],
        "faults": faults,
    }
    outcome = run(tmp_path, profile)
    assert outcome.code == 0 and skipped(outcome)
    [leases] = outcome.sql("""
        SELECT max(CAST(object ->> '$.spec.leaseTransitions' AS INT)) AS transitions,
            max(abs(epoch(CAST(object ->> '$.spec.renewTime' AS TIMESTAMP)) - epoch(utc(t_s)))) AS apart_s
        FROM events WHERE kind = 'Lease' AND name = 'kube-scheduler' AND NOT listed
    """)
    assert leases["transitions"] == 2 and leases["apart_s"] < 10


def test_the_real_clock_skips_nothing(tmp_path):
    outcome = run(tmp_path, {"lab": {"clock": "real"}, "load": [{"name": "a", "jobs": 1, "runtime": "2s"}]})
    assert outcome.code == 0 and (outcome.manifest["clock"], outcome.manifest["skipped_s"]) == ("real", 0)
    assert outcome.verdict["real_s"] == outcome.verdict["duration_s"] and "real time" not in outcome.output


def test_nodes_that_stand_still_spoil_a_run_that_would_wait_hours_for_them(tmp_path):
    with running(tmp_path, {"load": [{"name": "a", "jobs": 4, "runtime": "100h"}]}) as live:
        live.wait_for_output("Submitting")
        (nodes := live.descendant("stormgpu.sim")).suspend()
        # The stall itself.
        time.sleep(7)
        nodes.resume()
        live.child.terminate()
        outcome = live.finish()
    assert outcome.verdict["verdict"] == "inconclusive"
    assert "the simulated nodes" in outcome.output and not outcome.failed


def test_the_job_controllers_backoffs_keep_their_lengths(tmp_path):
    """After a refusal it tries again within a minute, and after a preemption it waits for 10 s, and then 20."""
    held = {"name": "held", "tenant": "t", "jobs": 2, "gpus": 8, "runtime": "100s", "priority": "high"}
    load = [held, {"name": "victim", "jobs": 1, "gpus": 8, "runtime": "90s", "priority": "low", "model": "T4"}]
    for start in ("5s", "40s"):
        load.append({"name": f"at-{start}", "jobs": 1, "start": start, "gpus": 8, "priority": "high", "model": "T4"})
    profile = {"priorities": {"low": 1, "high": 9}, "tenants": {"t": {"quota": 8}}, "load": load}
    profile["nodes"] = [{"pool": "a", "count": 2}, {"pool": "b", "count": 1, "model": "T4"}]
    held["model"] = "H100"
    outcome = run(tmp_path, profile)
    assert outcome.code == 0 and skipped(outcome) and outcome.verdict["jobs"] == {"succeeded": 5}
    pauses = outcome.sql("""
        SELECT created_s - lag(deleting_s) OVER (ORDER BY created_s) AS s
        FROM pods WHERE job = 'victim-0' ORDER BY created_s
    """)
    assert [each["s"] for each in pauses[1:]] == pytest.approx([10, 20], abs=3)


def test_no_jump_passes_the_moment_at_which_a_run_settles(tmp_path):
    load = [{"name": "a", "jobs": 2, "gpus": 8, "runtime": "forever"}]
    outcome = run(tmp_path, {"settle": "100s", "nodes": {"count": 1}, "load": load})
    [last] = outcome.sql("SELECT max(t_s) AS t_s FROM events WHERE kind IN ('Pod', 'Job')")
    assert outcome.verdict["ended"] == "settled" and outcome.verdict["duration_s"] - last["t_s"] < 105
