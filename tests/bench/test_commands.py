"""What commands cost before they reach a cluster."""

import statistics
import sys

from tests.bench.usage import usage_of
from tests.program import PROGRAM, write_profile


def test_help_is_nearly_as_quick_as_importing_click():
    turns = [
        [usage_of(each).wall for each in ([PROGRAM, "--help"], [sys.executable, "-c", "import click"])]
        for _ in range(9)
    ]
    ours, least = (statistics.median(side) for side in zip(*turns, strict=True))
    print(f"\n--help {ours * 1e3:.0f} ms, python with click {least * 1e3:.0f} ms: {ours / least:.1f}x")
    assert ours <= 5 * least


def test_a_plan_of_a_million_jobs_streams(tmp_path):
    load = {"name": "a", "arrival": {"poisson": "100/s"}, "gpus": {"choice": {1: 3, 8: 1}}}
    few, many = (
        usage_of([PROGRAM, "plan", write_profile(tmp_path, load=[load | {"jobs": jobs}]), "--json"]).peak_bytes
        for jobs in (10_000, 1_000_000)
    )
    print(f"\nPeak memory: {few / 1e6:.0f} MB for 10,000 jobs, {many / 1e6:.0f} MB for a million")
    assert many <= 1.2 * few
