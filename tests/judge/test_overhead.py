"""A limit that is missed by less than stormgpu's own lag is not the scheduler's failure."""

import pytest

from stormgpu.judge.verdict import judge
from tests.judge.history import History, check


def judged(tmp_path, wait_s, *, loop_lag=0.0, cpu=0.0, sent=10.0, heard=10.0, measured=True, doubt=None):
    h = History(tmp_path)
    job = h.job("a", 10, sent=False).request(sent).appear(heard)
    job.pod(heard).run(10 + wait_s)
    h.rows["overhead"] += [(t, t + 1, "run", cpu, loop_lag) for t in range(100) if measured]
    if doubt:
        h.rows["overhead"].append((0, 1, "shard-2", 0, 0))
        h.rows["clocks"].append((0, "shard-2", 37, doubt))
    result = judge(h.save(check("queue_wait", max=5)))[h.path]
    return next(each for each in result.checks if each.name == "queue_wait"), result


@pytest.mark.parametrize(
    ("wait_s", "lags", "verdict"),
    [
        (4.9, {"loop_lag": 1.0}, "pass"),
        (5.1, {}, "fail"),
        (5.9, {"loop_lag": 0.5}, "inconclusive"),
        (6.1, {"loop_lag": 0.5}, "fail"),
        (5.9, {"heard": 11.0}, "inconclusive"),
        (6.1, {"heard": 11.0}, "fail"),
        # Sent 3 s late: by a busy generator, or by an idle one that waited for the server.
        (7.0, {"sent": 13.0, "heard": 13.0, "cpu": 1.0}, "inconclusive"),
        (7.0, {"sent": 13.0, "heard": 13.0, "cpu": 0.01}, "fail"),
        (5.1, {"heard": 11.0, "measured": False}, "fail"),
    ],
)
def test_only_an_excess_beyond_our_lag_fails(tmp_path, wait_s, lags, verdict):
    found, _ = judged(tmp_path, wait_s, **lags)
    assert found.verdict == verdict and ("own lag" in found.reason) == (verdict == "inconclusive")


@pytest.mark.parametrize(
    ("wait_s", "verdict"), [(4.4, "pass"), (4.6, "inconclusive"), (5.4, "inconclusive"), (5.6, "fail")]
)
def test_a_shards_clock_can_err_either_way(tmp_path, wait_s, verdict):
    assert judged(tmp_path, wait_s, doubt=0.5)[0].verdict == verdict


def test_a_run_reports_its_overhead(tmp_path):
    _, result = judged(tmp_path, 1, loop_lag=0.02, cpu=0.05, heard=10.3)
    assert (result.overhead.cpu_s, result.overhead.loop_lag_s, result.overhead.watch_lag_s) == (5, 0.02, 0.3)
    assert result.notes[-1] == "stormgpu used 5.0 s of CPU. Its loop lagged by up to 20 ms, its watches by 300 ms."
