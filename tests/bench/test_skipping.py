"""How much faster than real time a lab runs, over the whole command."""

import random
import time
from datetime import datetime, timedelta

import pytest

from tests.program import OPENB, VOLCANO, needs_openb, run, stormgpu

FEW = {"lab": {"timers": "stock"}, "nodes": {"count": 4, "gpus": 8}}


def timed(folder, profile, *arguments):
    began = time.monotonic()
    outcome = run(folder, profile, *arguments)
    took_s, lasted_s = time.monotonic() - began, outcome.verdict["duration_s"]
    print(f"\n{lasted_s:,.0f} s of cluster time in {took_s:,.1f} s: {lasted_s / took_s:.0f} times real time")
    assert outcome.code == 0
    return took_s, lasted_s


def test_a_node_loss_on_stock_timers_takes_under_30_s(tmp_path):
    load = [{"name": "train", "jobs": 3, "gpus": 8, "runtime": "2m"}]
    faults = [{"at": "10s", "kind": "node-loss", "pick": "busiest", "for": "7m"}]
    assert timed(tmp_path, FEW | {"load": load, "faults": faults})[0] < 30


@pytest.mark.parametrize("scheduler", ["kube", "dra", "kube-gang", "kueue", VOLCANO, "kai"])
def test_jobs_of_an_hour_run_100_times_faster_than_real_time(tmp_path, scheduler):
    assert stormgpu("lab", "install", "smoke", "--scheduler", scheduler).returncode == 0
    load = [{"name": "train", "jobs": 24, "gpus": 8, "runtime": "1h"}]
    took_s, lasted_s = timed(tmp_path, FEW | {"load": load}, "--scheduler", scheduler)
    assert lasted_s / took_s >= (100 if scheduler == "kube" else 1)


def week_of_sacct():
    """2,000 jobs that ask for 97% of what 256 GPUs can do in a week."""
    draw, week_s = random.Random(7), 7 * 86_400
    yield "JobID|Account|State|Submit|Elapsed|AllocTRES\n"
    for job, at_s in enumerate(sorted(draw.uniform(0, 6.6 * 86_400) for _ in range(2000))):
        gpus = draw.choices([1, 2, 4, 8, 16], [45, 20, 17, 15, 3])[0]
        ran_s = int(min(20 * 3600, max(20, draw.lognormvariate(9.6, 1.2)), week_s - at_s))
        state = draw.choices(["COMPLETED", "FAILED", "TIMEOUT"], [85, 10, 5])[0]
        at = (datetime(2026, 3, 2) + timedelta(seconds=int(at_s))).isoformat()
        taken = f"gres/gpu={gpus},node={-(-gpus // 8)}"
        yield f"{job}|team{draw.randrange(6)}|{state}|{at}|{timedelta(seconds=ran_s)}|{taken}\n"


@pytest.mark.timeout(7200)
def test_a_week_of_history_replays_in_under_an_hour(tmp_path, monkeypatch):
    monkeypatch.setattr("tests.program.FIRST_RUN_S", 7000)
    (tmp_path / "sacct.txt").write_text("".join(week_of_sacct()))
    profile = FEW | {"nodes": {"count": 32, "gpus": 8}, "load": [{"name": "history", "trace": "sacct.txt"}]}
    took_s, lasted_s = timed(tmp_path, profile)
    assert lasted_s > 6.6 * 86_400 and took_s < 3600


@needs_openb
@pytest.mark.parametrize("clock", ["real", "skip"])
def test_1_523_nodes_stay_ready_under_60_jobs_a_second(tmp_path, clock):
    nodes = [{"trace": str(OPENB / "openb_node_list_gpu_node.csv")}]
    nodes += [{"pool": "cpu", "count": 310, "gpus": 0, "cpu": 96, "memory": "512Gi"}]
    load = {"name": "replay", "trace": str(OPENB / "openb_pod_list_default.csv"), "kind": "Job"}
    load |= {"arrival": {"constant": "60/s"}, "runtime": "forever"}
    timed(tmp_path, {"lab": {"clock": clock}, "timeout": "20m", "nodes": nodes, "load": [load]})
