"""What simulated GPUs report while time is skipped."""

import pytest

from stormgpu import clock
from stormgpu.sim.protocol import Reading
from stormgpu.sim.readings import Reporter


class Sent(list):
    async def send(self, readings):
        self.append(readings)


async def test_repeats_are_left_out_and_the_samples_around_a_change_stand_for_them(own_clock, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 0.0)
    sent, percent = Sent(), 90
    reporter = Reporter(lambda: [Reading("n", 0, "GPU-0", percent, None)], 1, sent)
    for seconds, percent in ((0, 90), (30, 90), (30, 90), (40, 0), (1, 50), (9, 50)):  # noqa: B007
        clock.skip(seconds)
        await reporter.report()
    await reporter.report(asked_for=True)
    found = [(each.monotonic, each.gpus[0].utilization, each.steady_s) for each in sent]
    assert found == [
        pytest.approx(each) for each in [(0, 90, None), (99, 90, 98), (100, 0, None), (101, 50, None), (110, 50, 8)]
    ]
