"""A user's query that finds nothing passes only if there was something to look at."""

import pytest

from stormgpu.errors import InputError
from stormgpu.spec.profile import Check


@pytest.mark.parametrize(
    ("sql", "verdict"),
    [
        ("FROM jobs WHERE gpus > 8", "pass"),
        ("FROM jobs WHERE gpus = 1", "fail"),
        ("FROM gpu_samples WHERE temperature_c > 90", "inconclusive"),
        ('SELECT 1 FROM jobs, "GPU_Samples"', "inconclusive"),
        ("FROM jobs WHERE job IN (SELECT job FROM workloads)", "inconclusive"),
        ("FROM metrics", "inconclusive"),
        ("WITH probes AS (FROM probes) FROM probes WHERE latency_s > 1", "inconclusive"),
        ("FROM query_table('probes') WHERE latency_s > 1", "inconclusive"),
        ("FROM preemptions", "pass"),
        ("FROM faults WHERE NOT landed", "inconclusive"),
        ("-- May be empty: faults\nFROM faults WHERE NOT landed", "pass"),
        ("-- may be empty: faults\nFROM probes", "inconclusive"),
        ("FROM jobs WHERE job IN (SELECT job FROM evictions)", "pass"),
        ("WITH probes AS (FROM jobs) SELECT 'metrics' AS workloads FROM probes WHERE gpus > 8; -- FROM writes", "pass"),
        ("SELECT 1 FROM probes HAVING count(*) = 0", "fail"),
    ],
)
def test_an_empty_view_is_no_evidence(h, sql, verdict):
    h.job("a-0", 1).pod(1).run(2).exit(5)
    assert h.judge(Check(name="own", sql=sql))["own"].verdict == verdict


@pytest.mark.parametrize("rows", ["n < 0", "n > 0"])
def test_a_query_without_end_is_stopped(h, monkeypatch, rows):
    monkeypatch.setattr("stormgpu.judge.evaluation.QUERY_S", 0.2)
    endless = f"WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n % 9 + 1 FROM t) FROM t WHERE {rows}"
    with pytest.raises(InputError, match="no answer within the limit"):
        h.judge(Check(name="own", sql=endless))
