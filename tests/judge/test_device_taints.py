"""GPUs that DRA keeps from new claims by a taint."""

import pytest

from tests.judge.history import Thing, column, outcome
from tests.judge.victims import SATURATED, findings

CHECK = "device_taints_respected"
ALLOCATED, KEPT_ON = "it was allocated while tainted", "its pod was not told to stop"


def taint(d, at, effect, *devices, node="n0"):
    spec = d.offer(node, 8) | {"pool": {"name": node}}
    for index in devices:
        spec["devices"][index]["taints"] = [{"key": "unhealthy", "effect": effect}]
    d.slices[node].patch(at, spec=spec)


def test_without_taints_it_is_left_out(d):
    d.holding("x", 1, 0)
    taint(d, 10, "None", 0)
    assert CHECK not in d.judge()


def test_a_taint_that_nothing_had_to_heed_is_no_evidence(d):
    d.holding("elsewhere", 1, 0, node="n1")
    d.holding("ends-by-itself", 1, 0)[0].exit(11)
    taint(d, 10, "NoExecute", 0, 1)
    assert CHECK not in d.judge()


def test_an_eviction_and_an_allocation_beside_it_are(d):
    d.holding("evicted", 1, 0)[0].delete(11).exit(11, 143)
    d.holding("beside", 20, 5)
    taint(d, 10, "NoExecute", 0, 1)
    result = d.only(CHECK)
    assert (outcome(result), result.examined) == ("kept", 2)


def test_a_taint_just_before_the_end_is_no_pass(d):
    d.holding("x", 1, 0)
    taint(d, 97, "NoExecute", 0)
    assert findings(d.only(CHECK)) == {"x": "unjudged: the run ended too soon to tell"}


def test_a_stretch_lasts_over_versions_until_the_taint_goes(d):
    for at, devices in {10: (0,), 20: (0, 1), 30: (1,), 40: (0, 1)}.items():
        taint(d, at, "NoSchedule", *devices)
    stretches, offers, offered = d.sql(
        "SELECT device, from_s, to_s FROM device_taints ORDER BY ALL",
        "SELECT quantity, tainted FROM node_offers WHERE node = 'n0' AND resource = gpu() ORDER BY from_s",
        "SELECT device FROM devices WHERE NOT offered ORDER BY ALL",
    )
    assert stretches == [("gpu-0", 10, 30), ("gpu-0", 40, None), ("gpu-1", 20, None)]
    assert (offers, offered) == ([(8, 0), (7, 1), (6, 2), (7, 1), (6, 2)], [("gpu-0",), ("gpu-1",)])


@pytest.mark.parametrize(
    ("selector", "devices"),
    [
        ({}, 16),
        (None, 0),
        ({"driver": "gpu.nvidia.com", "pool": "n0"}, 8),
        ({"driver": "nic.example.com"}, 0),
        ({"device": "gpu-3"}, 2),
    ],
)
def test_a_rule_taints_what_it_selects_while_it_exists(d, selector, devices):
    for node in d.slices:
        taint(d, 0, None, node=node)
    taint(d, 15, None)
    rule = Thing(
        d, 10, "DeviceTaintRule", None, "r", spec={"deviceSelector": selector, "taint": {"effect": "NoSchedule"}}
    )
    rule.gone(20)
    assert d.sql("SELECT from_s, to_s FROM device_taints") == [(10, 20)] * devices


def test_two_taints_take_one_gpu(d):
    taint(d, 10, "NoExecute", 0)
    spec = {"deviceSelector": {"pool": "n0", "device": "gpu-0"}, "taint": {"effect": "NoSchedule"}}
    Thing(d, 15, "DeviceTaintRule", None, "r", spec=spec).gone(30)
    taint(d, 20, None)
    offers = d.sql("SELECT from_s, quantity FROM node_offers WHERE node = 'n0' AND resource = gpu() ORDER BY from_s")
    assert offers == [(0, 8), (10, 7), (15, 7), (20, 7), (30, 8)]


def test_an_allocation_must_lie_well_inside_the_taint(d):
    taint(d, 10, "NoSchedule", *range(6))
    taint(d, 50, "NoSchedule")
    for device, (name, at) in enumerate(
        {"before": 5, "racing": 11, "inside": 13, "racing-out": 49, "after": 55}.items()
    ):
        d.holding(name, at, device)
    d.holding("healthy", 20, 7)
    d.holding("elsewhere", 20, 0, node="n1")
    d.holding("tolerant", 20, 5)[1].allocate(20, 5, tolerations=[{"operator": "Exists"}])
    found = findings(d.only(CHECK))
    assert (found.pop("inside"), set(found)) == (ALLOCATED, {"tolerant"})


def test_no_execute_evicts_in_time(d):
    for device, (name, at) in enumerate({"prompt": 11, "just": 19, "late": 21}.items()):
        d.holding(name, 1, device)[0].delete(at)
    d.holding("never", 1, 3)
    d.holding("finished", 1, 4)[0].exit(15)
    taint(d, 10, "NoExecute", *range(5))
    assert findings(d.only(CHECK)) == {"late": KEPT_ON, "never": KEPT_ON}


@pytest.mark.parametrize(("until", "expected"), [(19, "kept"), (21, "fail")])
def test_a_brief_taint_need_evict_nobody(d, until, expected):
    d.holding("x", 1, 0)
    d.holding("beside", 15, 1)
    taint(d, 10, "NoExecute", 0)
    taint(d, until, "NoExecute")
    assert outcome(d.only(CHECK)) == expected


@pytest.mark.parametrize(("target", "expected"), [("controller-manager-0", "excused"), ("kube-scheduler-0", "fail")])
def test_only_the_controller_manager_evicts(d, target, expected):
    d.holding("x", 1, 0)[0].delete(35)
    taint(d, 10, "NoExecute", 0)
    d.fault("controller-kill", target, 9, 30)
    assert outcome(d.only(CHECK)) == expected


def test_a_saturated_machine_leaves_it_open(d):
    d.holding("x", 1, 0)
    taint(d, 10, "NoExecute", 0)
    d.manifest["cpu_busy"] = 0.9
    assert findings(d.only(CHECK)) == {"x": SATURATED}


def test_a_pod_that_stays_on_a_tainted_gpu_overcommits_nothing(d):
    d.holding("stays", 1, *range(7))
    taint(d, 10, "NoSchedule", 0, 1)
    d.holding("last", 20, 7)
    d.holding("too-many", 30, 7)
    assert column(d.only("gpu_overcommit"), "t_s", "offered") == [(30, 8)]


@pytest.mark.parametrize(("tainted", "expected"), [(1, "pass"), (0, "fail")])
def test_a_tainted_gpu_is_no_room(d, tainted, expected):
    d.holding("fills", 1, *range(8), node="n1")[0].exit(200)
    taint(d, 0, "NoSchedule", *range(tainted))
    d.claiming("whole-node", 5, 8).patch(5, status={"resourceClaimStatuses": [{"name": "gpus"}]}).unschedulable(5)
    assert d.only("no_stuck_jobs").verdict == expected
