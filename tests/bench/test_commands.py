"""What commands cost before they reach a cluster."""

import statistics
import sys
from datetime import datetime, timedelta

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


def test_a_million_rows_of_sacct_plan_in_flat_memory(tmp_path):
    def peak(rows):
        with (tmp_path / "sacct.txt").open("w") as file:
            file.write("JobID|Account|State|Submit|Start|Elapsed|AllocTRES\n")
            for job in range(rows):
                at = (datetime(2025, 1, 1) + timedelta(seconds=job * 7919 % 30_000_000)).isoformat()
                file.write(f"{job}|team{job % 50}|COMPLETED|{at}|{at}|00:{job % 60:02}:00|gres/gpu={job % 8},node=1\n")
        return usage_of(
            [PROGRAM, "plan", write_profile(tmp_path, load=[{"name": "a", "trace": "sacct.txt"}])]
        ).peak_bytes

    few, many = peak(100_000), peak(1_000_000)
    print(f"\nPeak memory: {few / 1e6:.0f} MB for 100,000 rows, {many / 1e6:.0f} MB for a million")
    assert many <= 1.2 * few


def test_a_plan_of_a_million_jobs_streams(tmp_path):
    load = {"name": "a", "arrival": {"poisson": "100/s"}, "gpus": {"choice": {1: 3, 8: 1}}}
    few, many = (
        usage_of([PROGRAM, "plan", write_profile(tmp_path, load=[load | {"jobs": jobs}]), "--json"]).peak_bytes
        for jobs in (10_000, 1_000_000)
    )
    print(f"\nPeak memory: {few / 1e6:.0f} MB for 10,000 jobs, {many / 1e6:.0f} MB for a million")
    assert many <= 1.2 * few
