"""When a run is over, on a made-up clock."""

from types import SimpleNamespace

import pytest
import trio

from stormgpu.engine import ending
from stormgpu.plan.build import make_plan
from stormgpu.spec.load import load_profile


@pytest.mark.parametrize(
    ("faults", "healed_s", "within", "lingers_s"),
    [
        (None, -60, "10s", 0),
        ("scheduler-kill", -60, "10s", 12),
        ("scheduler-kill", 4, "10s", 16),
        ("scheduler-kill", -60, "20s", 22),
    ],
)
async def test_after_faults_no_leaks_has_its_time_past_the_last_job_and_the_last_fault(
    monkeypatch, autojump_clock, faults, healed_s, within, lingers_s
):
    monkeypatch.setattr(ending, "time", SimpleNamespace(monotonic=trio.current_time))
    overrides = ["scheduler=kueue", f"checks=[{{no_leaks: {{within: {within}}}}}]"]
    plan = make_plan(load_profile("mixed", overrides=overrides, faults=faults))
    last_job_ended = trio.current_time()
    context = SimpleNamespace(
        live=SimpleNamespace(jobs={}, moved_at=last_job_ended),
        admission=SimpleNamespace(busy=False, idle_s=lambda: 1e9),
    )
    nemesis = SimpleNamespace(busy=False, idle_s=lambda: trio.current_time() - last_job_ended - healed_s)
    assert await ending.await_end(plan, context, nemesis, lambda: True) == "finished"
    assert trio.current_time() - last_job_ended == pytest.approx(lingers_s, abs=0.15)
