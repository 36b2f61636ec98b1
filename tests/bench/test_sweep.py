"""A grid of working days, against the time that it stands for."""

import time

import pytest

from stormgpu.judge.sweep import read_sweep
from tests.program import stormgpu, write_profile

LONG = {"uniform": {"min": "20m", "max": "80m"}}
DAY = {
    "scheduler": "kueue",
    "nodes": {"count": 4, "gpus": 8},
    "tenants": {"vision": {"quota": 16}, "speech": {"quota": 16}},
    "load": [
        {"name": "train", "tenant": "vision", "jobs": 33, "arrival": {"constant": "4/h"}, "gpus": 4, "runtime": LONG},
        {"name": "tune", "tenant": "speech", "jobs": 49, "arrival": {"constant": "6/h"}, "gpus": 2, "runtime": LONG},
    ],
}
GRID = (
    "tenants.vision.quota+tenants.speech.quota=[12,20],[16,16],[20,12]",
    "tenants.vision.borrow=0,8",
    "scheduler=kueue,kai",
)


@pytest.mark.timeout(7200)
def test_twelve_cells_of_eight_hours_take_under_an_hour(tmp_path, monkeypatch):
    monkeypatch.setattr("tests.program.FIRST_RUN_S", 7000)
    for scheduler in ("kueue", "kai"):
        assert stormgpu("lab", "install", "smoke", "--scheduler", scheduler).returncode == 0
    began = time.monotonic()
    done = stormgpu(
        "sweep", write_profile(tmp_path, **DAY), *(f"--vary={each}" for each in GRID), "--out", tmp_path / "out"
    )
    took_s, outcomes = time.monotonic() - began, read_sweep(tmp_path / "out").outcomes.values()
    print(
        done.stderr, done.stdout, f"{sum(each.duration_s for each in outcomes) / 3600:.0f} h in {took_s / 60:.1f} min"
    )
    assert done.returncode == 0 and len(outcomes) == 12 and min(each.duration_s for each in outcomes) >= 8 * 3600
    assert took_s < 3600
