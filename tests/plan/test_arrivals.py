import itertools
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.plan.arrivals import arrival_times
from stormgpu.plan.draws import sampler, uniforms
from stormgpu.spec import workload as w

QUICK = settings(derandomize=True, deadline=None, max_examples=60)
RATES = st.floats(0.01, 1000)
RATES_FROM_ZERO = st.just(0.0) | RATES
SPANS = st.floats(0.01, 100)


def first(count, arrival):
    return list(itertools.islice(arrival_times(arrival, uniforms(1)), count))


def drawn(distribution, whole=False):
    return list(map(sampler(distribution, ceiling=1e6, whole=whole), itertools.islice(uniforms(1), 20_000)))


@pytest.mark.parametrize(
    ("arrival", "times"),
    [
        (w.Burst(), [0, 0, 0, 0, 0]),
        (w.Burst(size=2, every_s=3), [0, 0, 3, 3, 6]),
        (w.Lockstep(), [0, 1, 2, 3, 4]),
        (w.Constant(4), [0, 0.25, 0.5, 0.75, 1]),
        (w.Spike(base=1, peak=4, at_s=1, for_s=0.5), [0, 1, 1.25, 1.5, 2.5]),
        (w.Spike(base=0, peak=2, at_s=5, for_s=1, every_s=10), [5, 5.5, 15, 15.5, 25]),
    ],
)
def test_exact_times(arrival, times):
    assert first(5, arrival) == times


@QUICK
@given(RATES_FROM_ZERO, RATES, SPANS)
def test_a_ramp_delivers_the_integral_of_its_rate(start, end, over_s):
    for index, at_s in enumerate(first(200, w.Ramp(from_rate=start, to_rate=end, over_s=over_s))):
        ramping_s = min(at_s, over_s)
        due = start * ramping_s + (end - start) * ramping_s**2 / (2 * over_s) + end * (at_s - ramping_s)
        assert due == pytest.approx(index, abs=1e-6)


@QUICK
@given(RATES_FROM_ZERO, RATES, SPANS, SPANS, st.just(0.0) | SPANS)
def test_spikes_deliver_the_integral_of_their_rate(base, peak, at_s, for_s, rest_s):
    times = first(200, w.Spike(base=base, peak=peak, at_s=at_s, for_s=for_s, every_s=for_s + rest_s))
    assert times == sorted(times)
    for index, time_s in enumerate(times):
        cycles, into_s = divmod(max(time_s - at_s, 0), for_s + rest_s)
        spiking_s = cycles * for_s + min(into_s, for_s)
        assert peak * spiking_s + base * (time_s - spiking_s) == pytest.approx(index, abs=1e-4)


def test_poisson_gaps_are_exponential():
    gaps = [later - earlier for earlier, later in itertools.pairwise(first(20_000, w.Poisson(25)))]
    assert (statistics.mean(gaps), statistics.stdev(gaps)) == pytest.approx((0.04, 0.04), rel=0.05)


def test_distributions_have_their_stated_parameters():
    lognormal = sorted(drawn(w.LogNormal(median=2, p95=8)))
    assert (lognormal[10_000], lognormal[19_000]) == pytest.approx((2, 8), rel=0.05)
    normal = drawn(w.Normal(mean=10, stddev=2))
    assert (statistics.mean(normal), statistics.stdev(normal)) == pytest.approx((10, 2), rel=0.05)
    assert statistics.mean(drawn(w.Exponential(mean=3))) == pytest.approx(3, rel=0.05)
    assert drawn(w.Choice([1, 8], [70, 30])).count(8) == pytest.approx(6000, rel=0.05)
    assert set(drawn(w.Uniform(min=1, max=3), whole=True)) == {1, 2, 3}


@pytest.mark.parametrize("u", [0.0, 1 - 2**-53])
@pytest.mark.parametrize(
    "distribution",
    [
        w.Normal(mean=1, stddev=50, max=9),
        w.LogNormal(median=1e-99, p95=1e8, max=9),
        w.Exponential(mean=5, max=9),
        w.Choice([1, 9], [0.1, 0.2]),
    ],
)
def test_extreme_draws_stay_in_bounds(distribution, u):
    assert 0 <= sampler(distribution, ceiling=1e6, whole=False)(u) <= 9
