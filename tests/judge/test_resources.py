"""CPU, memory, extended resources and devices count as GPUs do."""

import json

import pytest

from stormgpu.kube.objects import decode_slice
from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import GPU, Pod, Thing, asking, check, column, outcome
from tests.judge.night import Night
from tests.judge.queues import DRIVER, Claim, _conditions

SHARED = UsersCluster(site=Site(context="c"), server="", identity="")


@pytest.mark.parametrize(
    ("asks", "over"),
    [
        ({"cpu_milli": 48_000}, []),
        ({"cpu_milli": 48_001}, ["cpu"]),
        ({"memory_bytes": 384 << 30}, []),
        ({"cpu_milli": 96_000, "memory_bytes": 768 << 30}, ["cpu", "memory"]),
        ({"requests": {"example.com/nic": 1}}, ["example.com/nic"] * 2),
    ],
)
def test_a_node_is_overcommitted_in_any_resource(h, asks, over):
    for name in "xy":
        h.ran(name, 1, **asks)
    assert column(h.only("gpu_overcommit"), "resource") == over


def test_tenths_of_a_core_add_up_exactly(h):
    h.nodes["n0"].patch(0, status={"allocatable": {"cpu": "300m"}})
    for name in "xyz":
        h.ran(name, 1, cpu_milli=100)
    assert outcome(h.only("gpu_overcommit")) == "kept"


def test_a_pod_that_was_resized_counts_at_its_smaller_size(h):
    h.job("x", cpu_milli=90_000).pod().run(1).patch(5, spec=asking(1, cpu=6))
    h.ran("y", 10, cpu_milli=90_000)
    assert outcome(h.only("gpu_overcommit")) == "kept"


@pytest.mark.parametrize(("since", "expected"), [(1, "excused"), (3, "fail")])
def test_a_scheduler_may_miss_a_pod_that_has_only_just_named_its_node(h, since, expected):
    Pod(h, 10 - since, "kube-system", "static", 0, {}, asking(cpu=90) | {"nodeName": "n0"}).run(10 - since)
    h.ran("x", 10, cpu_milli=8000)
    assert outcome(h.only("gpu_overcommit")) == expected


@pytest.mark.parametrize(
    ("fault", "keys", "expected"),
    [
        (("partition", "kube-scheduler-0", 5, 30), {}, "excused"),
        (("watch-delay", "kube-scheduler-0", 5, 30), {"resource": "nodes"}, "excused"),
        (("watch-delay", "kube-scheduler-0", 5, 30), {"resource": "namespaces"}, "fail"),
        (("partition", "kube-scheduler-0", 15, 30), {}, "fail"),
        (("partition", "controller-manager-0", 5, 30), {}, "fail"),
        (("controller-kill", "kube-scheduler-0", 5, 30), {}, "fail"),
    ],
)
def test_only_deafness_to_the_shrinking_of_a_node_excuses_filling_it(h, fault, keys, expected):
    h.fault(*fault, **keys)
    h.nodes["n0"].offer(10, 7)
    h.ran("x", 30, gpus=8)
    assert outcome(h.only("gpu_overcommit")) == expected


@pytest.mark.parametrize("resource", ["nvidia.com/mig-1g.10gb", "amd.com/gpu"])
def test_a_recording_judges_other_accelerators(tmp_path, resource):
    night = Night(tmp_path / "night")
    night.nodes["n1"].patch(0, status={"allocatable": {resource: "2"}})
    for name in ("first", "second"):
        night.pod(10, name, **asking(**{resource: 2})).run(11, "n1")
    night.pod(10, "starved", **asking(**{resource: 2})).unschedulable(10)
    results = night.judged(check("starvation", max=30))
    assert column(results["gpu_overcommit"], "resource", "bound") == [(resource, 4)]
    assert column(results["starvation"], "job") == ["ml/starved"]


def resource_quota(h, hard, used=None, **spec):
    return Thing(h, 0, "ResourceQuota", "storm-a", "own", spec=spec, status={"hard": hard, "used": used or {}})


@pytest.mark.parametrize(
    ("hard", "over"),
    [
        ({"requests.cpu": "8"}, []),
        ({"requests.cpu": "7999m"}, ["cpu"]),
        ({"cpu": "7"}, ["cpu"]),
        ({"limits.cpu": "11"}, ["limits.cpu"]),
        ({"pods": "1"}, ["pods"]),
        ({"count/pods": "1", "services": "0"}, ["count/pods"]),
    ],
)
def test_a_resource_quota_binds_in_any_resource(h, hard, over):
    resource_quota(h, hard)
    spec = {"containers": [{"resources": {"requests": {"cpu": "4"}, "limits": {"cpu": "6"}}}]}
    for name in "xy":
        h.ran(name, 5, spec=spec)
    assert column(h.only("quota_respected"), "resource") == over


@pytest.mark.parametrize(
    ("scope", "spec", "violations"),
    [
        ({"scopeName": "PriorityClass", "operator": "In", "values": ["gold"]}, {"priorityClassName": "gold"}, 1),
        ({"scopeName": "PriorityClass", "operator": "In", "values": ["gold"]}, {"priorityClassName": "lead"}, 0),
        ({"scopeName": "PriorityClass", "operator": "NotIn", "values": ["gold"]}, {}, 1),
        ({"scopeName": "PriorityClass", "operator": "Exists"}, {}, 0),
        ({"scopeName": "Terminating", "operator": "Exists"}, {"activeDeadlineSeconds": 9}, 1),
        ({"scopeName": "Terminating", "operator": "Exists"}, {}, 0),
        ({"scopeName": "NotTerminating", "operator": "Exists"}, {}, 1),
        ({"scopeName": "BestEffort", "operator": "Exists"}, {}, 1),
        ({"scopeName": "NotBestEffort", "operator": "Exists"}, {}, 0),
    ],
)
def test_a_scoped_quota_binds_the_pods_in_its_scope(h, scope, spec, violations):
    resource_quota(h, {"pods": "1"}, scopeSelector={"matchExpressions": [scope]})
    for name in "xy":
        h.ran(name, 5, spec=spec)
    assert h.only("quota_respected").violations == violations


@pytest.mark.parametrize(("used", "expected"), [("8", "excused"), ("4", "fail")])
def test_a_job_waits_rightly_behind_a_quota_on_cpu(h, used, expected):
    resource_quota(h, {"requests.cpu": "8"}, {"requests.cpu": used})
    h.ran("first", cpu_milli=int(used) * 1000)
    h.job("second", cpu_milli=4000)
    assert outcome(h.only("no_stuck_jobs")) == expected


def test_cpu_that_a_quota_still_reports_is_a_leak(h):
    resource_quota(h, {"requests.cpu": "8"}, {"requests.cpu": "4"})
    h.ran("x", until=5, cpu_milli=4000)
    assert column(h.only("no_leaks"), "holder") == ["the quota of storm-a"]


@pytest.mark.parametrize(("cpu", "over"), [(16, []), (17, [("cpu", "Cohort all", 33, 32)])])
def test_kueue_lends_cpu_as_it_does_gpus(k, cpu, over):
    k.queue("a", 8, cpu=16)
    k.queue("b", 8, cpu=16)
    k.job("x", cpu_milli=16_000).start(1)
    k.job("y", cpu_milli=cpu * 1000).start(5)
    assert column(k.only("quota_respected"), "resource", "limited_by", "total", "maximum") == over


@pytest.mark.parametrize(("held", "verdict"), [(2, "pass"), (1, "fail")])
def test_cpu_that_was_borrowed_may_be_reclaimed(k, held, verdict):
    k.queue("a", 8, cpu=16)
    k.queue("b", 8, cpu=16)
    victim, *_ = (k.job(f"v{n}", cpu_milli=16_000).start(1) for n in range(held))
    owner = k.job("owner", 20, tenant="b", cpu_milli=16_000)
    victim.workload.preempt(20, owner, "InCohortReclamation")
    victim.stop(21)
    owner.start(21)
    assert k.judge().verdict == verdict


def test_each_pod_set_is_charged_to_its_own_flavor(k):
    flavors = [{"name": name, "resources": [{"name": GPU, "nominalQuota": 4}]} for name in ("gpu", "other")]
    k.queue("a", 4, cohort=None).patch(0, spec={"resourceGroups": [{"flavors": flavors}]})
    sets = [
        {"name": name, "count": 1, "flavors": {GPU: flavor}, "resourceUsage": {GPU: gpus}}
        for name, flavor, gpus in (("head", "gpu", "1"), ("workers", "other", "12"))
    ]
    status = {"admission": {"clusterQueue": "storm-a", "podSetAssignments": sets}, **_conditions(QuotaReserved=True)}
    k.job("x", pods=2, gpus=4).workload.patch(5, status=status)
    assert column(k.only("quota_respected"), "total", "maximum") == [(12, 4)]


def test_a_volcano_queue_binds_in_cpu(v):
    v.queue("a", 8).patch(0, spec={"capability": {"cpu": "7"}})
    for name in "xy":
        v.job(name, cpu_milli=4000).enqueue().pod().run(5)
    assert column(v.only("quota_respected"), "resource", "charged") == [("cpu", "y-0")]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({}, {}, "fail"),
        ({"adminAccess": True}, {}, "excused"),
        ({}, {"adminAccess": True}, "excused"),
        ({"shareID": "1"}, {"shareID": "2"}, "excused"),
        ({"driver": "nic.example.com"}, {}, "kept"),
    ],
)
def test_claims_may_overlap_only_where_that_is_meant(d, first, second, expected):
    for at, more in enumerate((first, second), 1):
        Claim(d.claiming(f"x{at}", at, 1), at, 1).allocate(at, 0, **more)
    assert outcome(d.only("device_exclusive")) == expected


def test_a_monitor_with_admin_access_hides_no_double_allocation(d):
    for at, more in enumerate(({"adminAccess": True}, {}, {}), 1):
        Claim(d.claiming(f"x{at}", at, 1), at, 1).allocate(at, 0, **more)
    assert column(d.only("device_exclusive"), "job", "held_by") == [("x3", "x2-0-gpus")]


@pytest.mark.parametrize(
    ("exactly", "expected"),
    [
        ({"deviceClassName": "compute-domain-daemon.nvidia.com"}, "kept"),
        ({"deviceClassName": DRIVER, "adminAccess": True}, "kept"),
        ({"deviceClassName": DRIVER}, "fail"),
    ],
)
def test_only_a_claim_of_gpus_counts_as_gpus(d, exactly, expected):
    d.holding("full", 1, *range(8))
    spec = {"spec": {"devices": {"requests": [{"exactly": {"count": 1, **exactly}}]}}}
    Thing(d, 0, "ResourceClaimTemplate", "driver", "daemon", spec=spec)
    claims = {"resourceClaims": [{"resourceClaimTemplateName": name} for name in ("absent", "daemon")]}
    Pod(d, 5, "driver", "daemon", 0, {}, asking() | claims).run(5)
    assert outcome(d.only("gpu_overcommit")) == expected


@pytest.mark.parametrize(("sliced", "gpus", "expected"), [(0, 1, "excused"), (8, 8, "kept"), (8, 9, "fail")])
def test_gpus_that_dra_serves_as_an_extended_resource_are_its_slices(h, d, sliced, gpus, expected):
    h.nodes["n1"].offer(0, 0)
    if sliced:
        Thing(h, 0, "ResourceSlice", None, "n1", spec=d.offer("n1", sliced))
    h.job("x", gpus=gpus).pod().patch(5, status={"extendedResourceClaimStatus": {"resourceClaimName": "c"}}).run(
        5, "n1"
    )
    assert outcome(h.only("gpu_overcommit")) == expected


@pytest.mark.parametrize(("shared", "expected"), [(True, "excused"), (False, "fail")])
def test_on_a_users_cluster_an_extender_may_hand_out_what_no_node_advertises(h, shared, expected):
    h.manifest["cluster"] = SHARED if shared else None
    Pod(h, 5, "team", "theirs", 0, {}, asking(**{"example.com/gpu-memory": 4})).run(5)
    assert outcome(h.only("gpu_overcommit")) == expected


@pytest.mark.parametrize(("kind", "expected"), [("gpu", "fail"), ("mig", "excused"), ("vfio", "excused")])
def test_mig_and_vfio_devices_are_no_room_for_a_whole_gpu(d, kind, expected):
    for node, piece in d.slices.items():
        piece.patch(0, spec={"devices": [{"name": "one", "attributes": {"type": {"string": kind}}}], "nodeName": node})
    d.claiming("x", 1, 1).patch(1, status={"resourceClaimStatuses": [{"name": "gpus"}]}).unschedulable(1)
    assert outcome(d.only("no_stuck_jobs")) == expected


@pytest.mark.parametrize(("taken", "expected"), [((0, 4), "excused"), ((0, 1), "fail")])
def test_a_claim_that_needs_one_domain_has_room_only_where_one_is_free(d, taken, expected):
    d.holding("here", 1, *taken)
    d.holding("there", 1, *range(8), node="n1")
    d.claiming("x", 2, 4, topology="numa").patch(2, status={"resourceClaimStatuses": [{"name": "gpus"}]})
    assert outcome(d.only("no_stuck_jobs")) == expected


def test_the_engine_counts_only_whole_gpus_of_a_slice():
    devices = [{"attributes": {"type": {"string": kind}, "index": {"int": 0}}} for kind in ("gpu", "mig", "vfio")]
    slices = (json.dumps({"spec": {"driver": driver, "devices": devices}}) for driver in (DRIVER, "nic.example.com"))
    assert [decode_slice(each).spec.gpus for each in slices] == [1, 0]


def test_a_queue_of_another_scheduler_is_not_volcanos(v):
    v.groups = v.groups | {"Queue": "scheduling.run.ai"}
    v.queue("a", 1)
    assert v.sql("FROM limits", "SELECT api_group FROM events WHERE kind = 'Queue'") == [[], [("scheduling.run.ai",)]]
