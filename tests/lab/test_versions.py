"""Feature gates, and the settings that go by a program's version."""

import pytest

from stormgpu.lab.settings import Tuning, behaviour, stock_timers, with_flags
from stormgpu.schedulers.kueue.lab import KueueRelease
from tests.program import run

LOAD = [{"name": "work", "jobs": 4, "gpus": 2, "runtime": "6s"}]


def tuning(version, **gates):
    return Tuning(elects=True, lifted=False, timers=stock_timers(), version=version, gates=gates)


@pytest.mark.parametrize(
    ("version", "qps", "workers"),
    [
        ("v0.17.8", 50, 5),
        ("v0.18.1-mine (sha256:12)", 50, 5),
        ("v0.19.2", 300, 10),
        ("v0.21.0", 1000, 10),
        ("mine", 300, 10),
    ],
)
def test_stock_kueue_is_as_that_version_ships(version, qps, workers):
    config = KueueRelease().behaviour("kueue", tuning(version), {}).config
    assert config["clientConnection"]["qps"] == qps
    assert config["controller"]["groupKindConcurrency"]["Workload.kueue.x-k8s.io"] == workers


@pytest.mark.parametrize(
    ("version", "on", "api"), [("v1.36.8", True, "v1alpha2"), ("v1.37.3", True, "v1beta1"), ("v1.37.3", False, "")]
)
def test_a_gate_brings_the_api_that_it_needs_in_that_version(version, on, api):
    flags = behaviour("apiserver", tuning(version, GenericWorkload=on), {}).flags
    assert flags.get("runtime-config") == (f"scheduling.k8s.io/{api}=true" if on else None)


def test_a_users_own_lists_add_to_ours():
    flags = with_flags({"feature-gates": "A=true", "v": "1"}, {"feature-gates": "B=true", "v": "2"})
    assert flags == {"feature-gates": "A=true,B=true", "v": "2"}


@pytest.mark.lab
def test_each_gate_goes_to_the_programs_that_have_it(tmp_path):
    gates = {"TASBalancedPlacement": True, "SchedulerAsyncPreemption": False}
    outcome = run(tmp_path, {"scheduler": "kueue", "lab": {"feature_gates": gates}, "load": LOAD})
    components = outcome.manifest["components"]
    assert outcome.code == 0 and components["kueue"]["config"]["featureGates"]["TASBalancedPlacement"]
    for name in ("apiserver", "controller-manager", "kube-scheduler"):
        assert components[name]["settings"]["feature-gates"] == "SchedulerAsyncPreemption=false"


@pytest.mark.lab
def test_a_gate_that_nothing_has_is_refused(tmp_path):
    outcome = run(tmp_path, {"lab": {"feature_gates": {"TASBalancedPlacement": True}}, "load": LOAD})
    assert outcome.code == 2 and "no program of kubernetes 1.34.3 has TASBalancedPlacement" in outcome.output


@pytest.mark.lab
def test_kubernetes_evicts_the_pod_of_a_tainted_gpu(tmp_path):
    fault = {"when": {"running": "100%"}, "kind": "gpu-failure", "method": "taint", "pick": "busiest", "for": "4s"}
    outcome = run(tmp_path, {"scheduler": "dra", "load": LOAD, "faults": [fault]})
    assert outcome.code == 0 and outcome.check("device_taints_respected")["examined"]
    assert outcome.sql("SELECT disruption FROM pods WHERE NOT succeeded") == [
        {"disruption": "DeletionByDeviceTaintManager"}
    ]
