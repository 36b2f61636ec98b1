"""How much a lab can take, and how little of it is ours."""

from tests.program import run


def test_20_000_jobs_complete_and_under_an_eighth_of_the_cpu_is_ours(tmp_path):
    load = {"name": "a", "jobs": 20_000, "arrival": {"constant": "45/s"}, "runtime": "1s"}
    outcome = run(tmp_path, {"timeout": "25m", "nodes": {"count": 32, "gpus": 8}, "load": [load]})
    assert outcome.code == 0 and outcome.verdict["jobs"] == {"succeeded": 20_000}
    assert outcome.verdict["overhead"]["cpu_share"] < 0.12


def test_5_000_nodes_stay_ready_under_load(tmp_path):
    """It lasts longer than a silent node's grace period."""
    load = {"name": "a", "jobs": 3000, "arrival": {"constant": "15/s"}, "runtime": "1s"}
    outcome = run(tmp_path, {"timeout": "15m", "nodes": {"count": 5000, "gpus": 8}, "load": [load]})
    assert outcome.code == 0 and outcome.verdict["jobs"] == {"succeeded": 3000}
    assert outcome.verdict["duration_s"] > outcome.manifest["timers"]["node_grace"]["seconds"]
    [nodes] = outcome.sql("SELECT count(*) AS states, count_if(ready) AS ready, sum(gpus) AS gpus FROM node_states")
    assert nodes == {"states": 5000, "ready": 5000, "gpus": 40_000}
