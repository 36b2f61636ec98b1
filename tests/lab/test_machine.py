"""How busy the machine was, had no time been skipped."""

import pytest

from stormgpu.lab.machine import CpuMeter


@pytest.mark.parametrize(
    ("idle", "others", "own", "skipped", "share"),
    [
        (2, 10, 8, 0, 0.9),
        (0.2, 10, 9.8, 0, 0.99),
        (0, 0, 20, 90, 0.1),
        # One program that keeps one of the two CPUs busy, and two that would keep both.
        (1.5, 10, 8.5, 90, 0.543),
        (0, 12, 8, 90, 1),
        (0, 0, 0, 0, None),
    ],
)
def test_our_work_is_spread_over_skipped_time_and_others_is_not(monkeypatch, idle, others, own, skipped, share):
    readings = iter([(0, 0, 0, 0), (idle, others + own, own, skipped)])
    monkeypatch.setattr(CpuMeter, "_read", lambda self: next(readings))
    monkeypatch.setattr("os.sched_getaffinity", lambda pid: {0, 1})
    assert CpuMeter(list).busy()[0] == pytest.approx(share, abs=0.002)
