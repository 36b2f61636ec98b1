"""When jobs arrive. Pure functions: no model reads a clock."""

import itertools
import math
from collections.abc import Iterator
from typing import assert_never

from stormgpu.spec.workload import Arrival, Burst, Constant, Lockstep, Poisson, Ramp, Spike


def arrival_times(arrival: Arrival, uniforms: Iterator[float]) -> Iterator[float]:
    """Endless seconds from the load's start, never falling."""
    indexes = itertools.count()
    match arrival:
        case Burst(size=size, every_s=every_s):
            return (index // size * every_s if size else 0.0 for index in indexes)
        case Lockstep():
            return map(float, indexes)
        case Constant(rate):
            return (index / rate for index in indexes)
        case Poisson(rate):
            return itertools.accumulate(-math.log1p(-u) / rate for u in uniforms)
        case Ramp():
            return (_ramp_time(arrival, index) for index in indexes)
        case Spike():
            # Rounding at the edge of a spike must not put a job before the previous one.
            return itertools.accumulate((_spike_time(arrival, index) for index in indexes), max)
    assert_never(arrival)


def _ramp_time(ramp: Ramp, jobs: int) -> float:
    """When the integral of the rate reaches `jobs`."""
    in_ramp = (ramp.from_rate + ramp.to_rate) / 2 * ramp.over_s
    if jobs >= in_ramp:
        return ramp.over_s + (jobs - in_ramp) / ramp.to_rate
    if jobs == 0:
        return 0.0
    slope = (ramp.to_rate - ramp.from_rate) / ramp.over_s
    # This form of the quadratic's root also holds for a slope of 0.
    return 2 * jobs / (ramp.from_rate + math.sqrt(max(ramp.from_rate**2 + 2 * slope * jobs, 0.0)))


def _spike_time(spike: Spike, jobs: float) -> float:
    """When the integral of the rate reaches `jobs`."""
    before = spike.base * spike.at_s
    if jobs < before:
        return jobs / spike.base
    start, jobs = spike.at_s, jobs - before
    in_spike = spike.peak * spike.for_s
    if spike.every_s is not None:
        cycles, jobs = divmod(jobs, in_spike + spike.base * (spike.every_s - spike.for_s))
        start += cycles * spike.every_s
    if jobs < in_spike:
        return start + jobs / spike.peak
    return start + spike.for_s + (jobs - in_spike) / spike.base
