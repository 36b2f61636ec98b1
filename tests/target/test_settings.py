"""What is read of a scheduler as it is really installed."""

import pytest

from stormgpu.engine.fault_limits import check_faults
from stormgpu.errors import InputError, ToolError
from stormgpu.kube.leaders import Leader, leader_of
from stormgpu.kube.objects import Metadata, Node
from stormgpu.plan.build import make_plan
from stormgpu.redaction.text import REDACTED
from stormgpu.schedulers.fit import Fit
from stormgpu.schedulers.kai.inspection import KaiInspection
from stormgpu.schedulers.registry import adapter_for
from stormgpu.schedulers.volcano.inspection import VolcanoInspection
from stormgpu.spec.load import load_profile
from stormgpu.spec.site import Site
from stormgpu.target import settings
from tests.persistent_lab import pod
from tests.program import write_profile


def planned(folder, **profile):
    return make_plan(load_profile(str(write_profile(folder, load=[{"name": "a", "jobs": 1}], **profile))))


def controller(name, version, *arguments):
    body = pod(f"{name}-1", namespace="system")
    body["metadata"]["labels"] = {"app": name}
    body["spec"]["containers"][0] |= {"image": f"registry.test/{name}:{version}", "args": list(arguments)}
    return body


def test_a_stock_volcano_is_found_without_a_lease_and_can_be_killed_but_not_cut_off(tmp_path):
    pods = [controller(name, "v1.15.1", "--leader-elect=false") for name in ("volcano-scheduler", "volcano-admission")]
    leader = leader_of("volcano-scheduler", [], pods)
    assert (leader.pod, leader.version, leader.key) == (pods[0], "v1.15.1", ("system", ""))
    assert leader_of("volcano-scheduler", [], [controller("volcano-scheduler", "v1.15.1")]) is None

    def tried(kind):
        plan = planned(tmp_path, scheduler="volcano", faults=[{"kind": kind, "target": "scheduler", "for": "1m"}])
        site = Site(context="c", allow_disruption=True)
        return list(check_faults(plan, site, {"volcano-scheduler": leader}, [], ()))

    assert tried("controller-kill") == []
    with pytest.raises(InputError, match="elects no leader"):
        tried("partition")


@pytest.mark.parametrize(
    ("actions", "version", "risky"),
    [
        ("enqueue, allocate, reclaim, gangpreempt", "v1.15.1", False),
        ("enqueue, allocate, gangreclaim", "v1.15.1", True),
        (None, "v1.14.4", False),
        (None, "v1.15.0", True),
        (None, "latest", True),
    ],
)
def test_gangreclaim_would_evict_for_our_jobs(actions, version, risky):
    leader = Leader(None, controller("volcano-scheduler", version), [])
    assert bool(VolcanoInspection(None).evictions(actions and {"actions": actions}, leader)) == risky


@pytest.mark.parametrize(
    ("version", "config", "arguments", "state"),
    [
        ("v0.18.1", {}, [], "off"),
        ("v0.18.1", {"waitForPodsReady": {}}, [], "on"),
        ("v0.19.2", {}, [], "on"),
        ("v0.19.2", {"waitForPodsReady": {}, "featureGates": {"DisableWaitForPodsReady": True}}, [], "off"),
        ("v0.19.2", {}, ["--feature-gates=A=false,DisableWaitForPodsReady=true"], "off"),
        ("main", {}, [], "unknown"),
    ],
)
def test_wait_for_pods_ready_is_on_by_default_from_kueue_0_19(tmp_path, version, config, arguments, state):
    adapter = adapter_for(planned(tmp_path, scheduler="kueue", kueue={"wait_for_pods_ready": "10s"}), "run-x", Fit())
    found = settings.compare(adapter, config, Leader(None, controller("kueue", version, *arguments), []))
    assert ("off" if found.off else "unknown" if found.unknown else "on") == state


@pytest.mark.parametrize(
    ("label", "lasting", "allowed", "refusal"),
    [
        ("kubernetes.azure.com/agentpool", "4m", False, None),
        ("kubernetes.azure.com/agentpool", "6m", False, "AKS reboots"),
        ("kubernetes.azure.com/agentpool", "6m", True, None),
        ("cloud.google.com/gke-nodepool", "6m", False, None),
        ("site.test/pool", "1h", False, None),
        ("site.test/pool", "50s", True, "test nothing"),
    ],
)
def test_a_node_is_silenced_for_long_enough_to_show_and_too_briefly_to_be_repaired(
    tmp_path, label, lasting, allowed, refusal
):
    plan = planned(tmp_path, faults=[{"kind": "node-loss", "method": "kubelet", "for": lasting}])
    nodes = [Node(Metadata(name=node.name, labels={label: "a"})) for node in plan.nodes]
    checked = check_faults(plan, Site(context="c", allow_node_repair=allowed), {}, nodes, ())
    if refusal:
        with pytest.raises(InputError, match=refusal):
            list(checked)
    else:
        assert list(checked) == []


def test_kais_binder_is_found_without_a_lease_and_no_other_binder_is_taken_for_it():
    ours, theirs, elected = (controller("binder", "v0.16.9", *flags) for flags in ([], [], ["--leader-elect"]))
    for each in (ours, elected):
        each["spec"]["containers"][0]["image"] = "registry.test/kai-scheduler/binder:v0.16.9"
    assert leader_of("kai-binder", [], [theirs, ours]) == Leader(None, ours, [])
    assert leader_of("kai-binder", [], [theirs, elected]) is None


@pytest.mark.parametrize(
    ("config", "risky"),
    [
        (None, True),
        ({}, True),
        ({"actions": "allocate, consolidation"}, True),
        ({"actions": "allocate,preempt"}, False),
    ],
)
def test_kai_would_evict_for_our_jobs_unless_it_only_preempts(config, risky):
    assert bool(KaiInspection(None).evictions(config, None)) == risky


@pytest.mark.parametrize(
    ("arguments", "seconds"),
    [
        ([], 60),
        (["--default-staleness-grace-period=5m0s"], 300),
        (["--default-staleness-grace-period", "-1s"], 999_999),
    ],
)
def test_kais_patience_with_a_broken_gang_is_read_from_its_flags(arguments, seconds):
    leader = Leader(None, controller("kai-scheduler-default", "v0.16.9", *arguments), [])
    assert KaiInspection(None).timers(None, leader)["broken_gang"].seconds == seconds


@pytest.mark.parametrize(("actions", "seconds"), [("allocate", 999_999), ("allocate, stalegangeviction", 60)])
def test_a_kai_that_ends_no_broken_gang_is_not_expected_to(tmp_path, actions, seconds):
    adapter = adapter_for(planned(tmp_path, scheduler="kai", kai={"config": {"actions": actions}}), "id")
    for timers in (adapter.timers(), adapter.inspection().timers({"actions": actions}, None)):
        assert timers["broken_gang"].seconds == seconds


def test_a_kai_that_ignores_queues_with_no_parent_is_refused(tmp_path):
    adapter = adapter_for(planned(tmp_path, scheduler="kai"), "id")

    def compared(value):
        pod = controller("kai-scheduler-default", "v0.16.9", f"--full-hierarchy-fairness={value}")
        return settings.compare(adapter, {}, Leader(None, pod, []))

    assert compared("true").off == []
    with pytest.raises(ToolError, match="no parent"):
        compared("false")


def test_of_a_clusters_conf_only_actions_plugins_and_switches_are_kept():
    plugin = {"name": "extender", "enablePreemptable": False, "arguments": {"name": "x", "url": {"token": 1234}}}
    config = {"actions": "allocate", "tiers": [{"plugins": [plugin]}], "metrics": {"password": "x"}}
    kept = plugin | {"arguments": {"name": REDACTED, "url": {"token": REDACTED}}}
    assert settings.outline(config) == {"actions": "allocate", "tiers": [{"plugins": [kept]}]}
