"""Upgrades on the real Kueue. Both versions are the default build, which is the only one that is sure to be there."""

import json
import os
import sys

import pytest

from stormgpu.lab.addons import installed
from stormgpu.lab.cache import cache_dir
from stormgpu.spec.profile import LabSettings
from tests.program import run, stormgpu

pytestmark = pytest.mark.lab
KUEUE = LabSettings().version_of("kueue")
# Starts the real program with more in its configuration, as a release with other defaults would.
WRAPPER = """#!{python}
import json, os, sys, yaml
for path in (each.removeprefix("--config=") for each in sys.argv if each.startswith("--config=")):
    config = yaml.safe_load(open(path)) | {more!r}
    json.dump(config, open(path, "w"))
os.execv({program!r}, sys.argv)
"""
PROFILE = {
    "scheduler": "kueue",
    "nodes": [{"count": 4, "gpus": 8}],
    "tenants": {"team": {"quota": 8, "order": "strict"}},
    "load": [
        {"name": "long", "tenant": "team", "jobs": 1, "gpus": 4, "runtime": "22s"},
        {"name": "short", "tenant": "team", "jobs": 8, "arrival": {"constant": "0.6/s"}, "gpus": 4, "runtime": "3s"},
    ],
    "faults": [{"at": "6s", "kind": "upgrade", "target": "kueue", "to": "next"}],
}


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Installs the default Kueue as `next`, in a cache of the test's own."""
    assert stormgpu("lab", "install", "smoke", "--scheduler", "kueue").returncode == 0
    real, cache = installed("kueue", KUEUE), tmp_path / "cache"
    cache.mkdir()
    for each in filter(os.path.isdir, cache_dir().iterdir()):
        (cache / each.name).symlink_to(each)
    monkeypatch.setenv("STORMGPU_CACHE", str(cache))

    def install(**more):
        (tmp_path / "kueue").write_text(
            WRAPPER.format(python=sys.executable, more=more, program=f"{real.folder}/kueue")
        )
        (tmp_path / "crds.yaml").write_text(json.dumps({"items": real.objects}))
        options = "--from", tmp_path, "--manifest", tmp_path / "crds.yaml", "--version", "next"
        assert stormgpu("lab", "install", "kueue", *options).returncode == 0

    return install


def test_replicas_are_replaced_one_at_a_time_and_nothing_is_lost(tmp_path, release):
    release()
    outcome = run(tmp_path, PROFILE | {"lab": {"replicas": {"kueue": 2}}})
    assert outcome.code == 0 and outcome.check("upgrade_keeps_state")["examined"] > 1, outcome
    first, second = outcome.sql("SELECT target, injected_s, over_s FROM fault_targets ORDER BY injected_s")
    assert (first["target"], second["target"]) == ("kueue-0", "kueue-1") and first["over_s"] <= second["injected_s"]
    [upgrade] = outcome.manifest["upgrades"]
    assert (upgrade["version"], upgrade["components"]["kueue"]["version"].split()[0]) == (KUEUE, "next")
    assert f"from {KUEUE} to next" in (outcome.path / "report.html").read_text()


def test_a_release_that_counts_gpus_otherwise_fails(tmp_path, release):
    halved = {"input": "nvidia.com/gpu", "strategy": "Replace", "outputs": {"nvidia.com/gpu": "500m"}}
    release(resources={"transformations": [halved]})
    outcome = run(tmp_path, PROFILE)
    problems = {row["problem"] for row in outcome.check("upgrade_keeps_state")["rows"]}
    assert outcome.code == 1 and "is charged otherwise than its like were before" in problems, outcome
