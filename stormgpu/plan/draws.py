"""Seeded randomness.

Python promises a stable sequence only for `Random.random()`, so every draw is a function of that one uniform number.
"""

import bisect
import itertools
import math
import random
import statistics
from collections.abc import Callable, Iterator
from typing import assert_never

from stormgpu.spec.workload import Choice, Distribution, Exponential, Fixed, LogNormal, Normal, Uniform

_STANDARD_NORMAL = statistics.NormalDist()
_Z95 = _STANDARD_NORMAL.inv_cdf(0.95)


def uniforms(seed: int, *purpose: str | int) -> Iterator[float]:
    """Endless numbers in [0, 1). Each purpose has its own, so a change to one field leaves the others' draws alone."""
    generator = random.Random("/".join(map(str, (seed, *purpose))))
    while True:
        yield generator.random()


def sampler(distribution: Distribution, *, ceiling: float, whole: bool) -> Callable[[float], float | None]:
    """Maps a uniform number to a draw between 0 and `ceiling`. A `whole` uniform range includes both its ends."""

    def cut(draw: Callable[[float], float], cap: float | None) -> Callable[[float], float]:
        top = ceiling if cap is None else cap
        return lambda u: min(max(draw(u), 0.0), top)

    match distribution:
        case Fixed(value):
            return lambda _: value
        case Choice(values, weights):
            totals = list(itertools.accumulate(weights))
            return lambda u: values[bisect.bisect(totals, u * totals[-1], hi=len(totals) - 1)]
        case Uniform(min=low, max=high):
            if whole:
                return lambda u: low + math.floor(u * (high - low + 1))
            return lambda u: low + u * (high - low)
        case Normal(mean=mean, stddev=stddev, max=cap):
            return cut(lambda u: mean + stddev * _z(u), cap)
        case LogNormal(median=median, p95=p95, max=cap):
            sigma = math.log(p95 / median) / _Z95
            # The exponent is bounded because `exp` raises where it would overflow.
            return cut(lambda u: median * math.exp(min(sigma * _z(u), 500)), cap)
        case Exponential(mean=mean, max=cap):
            return cut(lambda u: -mean * math.log1p(-u), cap)
    assert_never(distribution)


def _z(u: float) -> float:
    return _STANDARD_NORMAL.inv_cdf(max(u, 2**-54))
