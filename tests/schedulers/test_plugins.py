"""Schedulers are packages: the example of a user's own, and how little else knows the shipped ones."""

import os
import re
import tomllib
from pathlib import Path

import pytest

from stormgpu.spec.schedulers import schedulers
from tests.program import run, stormgpu, write_profile

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs" / "examples" / "binpack"


def install(folder, monkeypatch, points):
    """What pip would leave."""
    (info := folder / "site" / "own-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: own\nVersion: 1\n")
    lines = "".join(f"{name} = {value}\n" for name, value in points.items())
    (info / "entry_points.txt").write_text(f"[stormgpu.schedulers]\n{lines}")
    monkeypatch.setenv("PYTHONPATH", f"{info.parent}{os.pathsep}{EXAMPLE}", prepend=os.pathsep)


@pytest.fixture
def profile(tmp_path, monkeypatch):
    points = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    install(tmp_path, monkeypatch, points["stormgpu.schedulers"])
    load = [{"name": "a", "jobs": 8, "arrival": "lockstep", "runtime": "forever"}]
    return write_profile(tmp_path, scheduler="binpack", binpack={"weight": 50}, settle="1s", load=load)


def test_a_users_own_scheduler_is_offered_and_has_a_section(profile):
    assert "binpack" in stormgpu("run", "--help").stdout
    assert "schedulerName: binpack" in stormgpu("run", profile, "--dry-run").stdout
    assert "binpack.weight: must be from 1 to 100" in stormgpu("plan", profile, "--set", "binpack.weight=0").stderr


@pytest.mark.lab
def test_it_runs_and_is_judged_only_where_it_is_installed(tmp_path, profile, monkeypatch):
    outcome = run(tmp_path, profile)
    assert outcome.code == 0 and outcome.manifest["profile"]["sections"] == {"binpack": {"weight": 50}}
    assert outcome.sql("SELECT count(node) AS pods, count(DISTINCT node) AS nodes FROM pods") == [
        {"pods": 8, "nodes": 1}
    ]
    monkeypatch.delenv("PYTHONPATH")
    done = stormgpu("check", outcome.path)
    assert done.returncode == 2 and "install the package" in done.stderr


def test_a_package_that_cannot_be_loaded_is_named(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, {"broken": "no_such_module:IT"})
    done = stormgpu("plan", "smoke")
    assert done.returncode == 4 and "no_such_module:IT" in done.stderr and "Traceback" not in done.stderr


def test_few_files_outside_their_folders_name_the_schedulers():
    names = [each.name for each in schedulers() if each.programs]
    files = [*(ROOT / "stormgpu").rglob("*.py"), *(ROOT / "analysis").rglob("*.sql")]
    outside = [file for file in files if not set(file.relative_to(ROOT).parts) & set(names)]
    naming = [file for file in outside if re.search("|".join(names), file.read_text(), re.IGNORECASE)]
    assert len(naming) <= 12, naming
