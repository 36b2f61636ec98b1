"""Judging, on a real run of `contention` that is repeated end to end."""

import json
import sys

import pytest

from tests.bench.tiling import tiled
from tests.bench.usage import usage_of
from tests.program import PROGRAM, run


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    outcome = run(tmp_path_factory.mktemp("real"), "contention")
    assert outcome.verdict["jobs"] == {"succeeded": 2000}
    return outcome


def judged(real, events):
    path = real.path.with_name(str(events))
    count = tiled(real.path, path, events)
    peak = usage_of([sys.executable, "-m", "tests.bench.judging", path, path / "times.json"]).peak_bytes
    found = json.loads((path / "times.json").read_text())
    assert {found["verdicts"][name] for name in ("capture_complete", "gpu_overcommit", "jobs_accounted")} == {"pass"}
    seconds = found["seconds"]
    slowest = {name: round(seconds[name], 1) for name in sorted(seconds, key=seconds.get)[::-1][:7]}
    print(f"\n{count:,} events: {peak / 1e9:.2f} GB, {seconds['all'] / seconds['scan']:.2f} scans, seconds {slowest}")
    return {name: each * events / count for name, each in seconds.items()}, peak


@pytest.fixture(scope="module")
def million(real):
    return judged(real, 1_000_000)[0]


def test_under_8_percent_of_a_runs_cpu_is_ours(real):
    assert real.verdict["overhead"]["cpu_share"] < 0.08


def test_all_checks_of_a_million_events_take_at_most_three_scans(million):
    assert million["all"] <= 3 * million["scan"]


def test_ten_million_take_at_most_twelve_times_as_long_and_4_gb(real, million):
    seconds, peak = judged(real, 10_000_000)
    # A check that is quadratic takes 100 times as long. Those that take no time are all noise.
    growth = {name: round(each / max(million[name], 0.05)) for name, each in seconds.items()}
    print(f"{seconds['all'] / million['all']:.1f} times as long; at worst {max(growth.items(), key=lambda p: p[1])}")
    assert max(growth.values()) < 30
    assert seconds["all"] <= 12 * million["all"] and peak <= 4e9


def test_the_export_of_four_times_the_events_takes_little_more_memory(real):
    def peak(events):
        tiled(real.path, path := real.path.with_name(f"export-{events}"), events)
        return usage_of([PROGRAM, "export", path, path / "parquet"]).peak_bytes

    few, many = peak(200_000), peak(800_000)
    print(f"\nPeak memory: {few / 1e6:.0f} MB for 200,000 events, {many / 1e6:.0f} MB for 800,000")
    assert many <= 1.2 * few
