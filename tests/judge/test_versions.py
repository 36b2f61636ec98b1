"""Captures of the versions that CI does not build. `make drills` runs the same live."""

import json
from pathlib import Path

import pytest

from tests.judge.history import judged

DATA = Path(__file__).parents[1] / "data" / "versions"
# The Kubernetes that each began on, and a check that it is about.
RUNS = {
    "node-loss-1.35": ("v1.35", "no_bind_to_dead_node"),
    "failover-1.36": ("v1.36", "single_leader"),
    "smoke-1.37": ("v1.37", "gpu_overcommit"),
    "gang-deadlock": ("v1.37", "gang_all_or_nothing"),
    "gang-preemption": ("v1.37", "preemption_minimal"),
    "device-taint": ("v1.37", "device_taints_respected"),
    "kueue-upgrade": ("v1.34", "upgrade_keeps_state"),
    "kubernetes-upgrade": ("v1.36", "upgrade_keeps_state"),
}


@pytest.mark.parametrize("name", RUNS)
def test_it_passes_with_evidence(name):
    (version, check), results = RUNS[name], judged(DATA / name)
    manifest = json.loads((DATA / name / "manifest.json").read_text())
    assert manifest["components"]["apiserver"]["version"].startswith(version)
    assert results.not_passed() == {} and any(each.examined for each in results.values() if each.name == check)


def test_kubernetes_1_34_keeps_the_gpus_that_dra_served_to_finished_pods():
    assert judged(DATA / "finished-pods-keep-gpus").not_passed() == {"no_leaks": "fail", "no_stuck_jobs": "fail"}
