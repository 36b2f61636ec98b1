"""When a run is over, on a made-up clock."""

from types import SimpleNamespace

import pytest
import trio

from stormgpu.engine import ending
from stormgpu.plan.build import make_plan
from stormgpu.spec.load import load_profile


@pytest.mark.parametrize(("faults", "lingers_s"), [(None, 0), ("scheduler-kill", 12)])
async def test_after_faults_quota_that_returns_just_after_the_last_job_still_leaves_no_leaks_its_ten_seconds(
    monkeypatch, autojump_clock, faults, lingers_s
):
    monkeypatch.setattr(ending, "time", SimpleNamespace(monotonic=trio.current_time))
    plan = make_plan(load_profile("mixed", overrides=["scheduler=kueue"], faults=faults))
    last_job_ended = trio.current_time()
    scene = SimpleNamespace(
        live=SimpleNamespace(jobs={}, moved_at=last_job_ended),
        admission=SimpleNamespace(busy=False, idle_s=lambda: 1e9),
    )
    assert await ending.await_end(plan, scene, SimpleNamespace(busy=False), lambda: True) == "finished"
    assert trio.current_time() - last_job_ended == pytest.approx(lingers_s, abs=0.15)
