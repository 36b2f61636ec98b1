"""The checks, on claims and slices."""

import pytest

from tests.judge.history import Thing, check, column
from tests.judge.queues import DRIVER, Claim, DraHistory

DEVICES = "gpu.nvidia.com.deviceclass.resource.k8s.io/devices"


@pytest.fixture
def h(tmp_path):
    return DraHistory(tmp_path / "run")


def quota(h, hard, used=0):
    status = {"hard": {DEVICES: str(hard)}, "used": {DEVICES: str(used)}}
    return Thing(
        h, 0, "ResourceQuota", "storm-a", "gpus", metadata={"labels": {"stormgpu.io/tenant": "a"}}, status=status
    )


def test_pods_and_nodes_have_the_gpus_of_their_claims_and_slices(h):
    h.holding("x", 1, 0, 1, 2)
    h.slices["n0"].patch(10, spec=h.offer("n0", 7))
    pods, states = h.sql("SELECT gpus FROM pods", "SELECT from_s, to_s, gpus FROM node_states WHERE node = 'n0'")
    assert (pods, states) == ([(3,)], [(0, 10, 8), (10, None, 7)])


class TestDeviceExclusive:
    def test_at_one_time_only_the_versions_tell_a_handover_from_an_overlap(self, h):
        h.holding("first", 1, 0)[1].free(5)
        h.holding("heir", 5, 0)
        _, claim = h.holding("holder", 1, 1, 2)
        h.holding("intruder", 5, 2, 3)
        claim.free(5)
        h.holding("elsewhere", 5, 0, node="n1")
        rows = column(h.judge()["device_exclusive"], "device", "job", "held_by")
        assert rows == [("gpu-2", "intruder", "holder-0-gpus")]

    def test_a_claim_that_went_during_a_gap_causes_no_failure(self, h):
        h.holding("gone", 1, 0)[1].gone(11)
        h.holding("heir", 12, 0)
        h.gap("ResourceClaim", 10, 20)
        assert h.judge()["device_exclusive"].verdict == "inconclusive"

    def test_no_allocation_is_no_pass(self, h):
        h.claiming("x", 99, 1)
        assert h.judge()["device_exclusive"].verdict == "inconclusive"

    def test_it_is_left_out_when_nothing_is_allocated_and_no_job_wants_a_gpu(self, h):
        h.ran("x", gpus=0)
        assert "device_exclusive" not in h.judge()

    def test_claims_of_no_pod_count_though_no_job_wants_a_gpu(self, h):
        status = {"allocation": {"devices": {"results": [{"driver": DRIVER, "pool": "n0", "device": "gpu-0"}]}}}
        for name in ("first", "second"):
            Thing(h, 5, "ResourceClaim", "team", name, status=status)
        assert column(h.only("device_exclusive"), "claim", "job", "held_by") == [("second", None, "first")]


def test_a_device_that_its_slice_has_dropped_is_known_but_not_offered(h):
    h.slices["n0"].patch(10, spec=h.offer("n0", 7))
    h.slices["n1"].gone(20)
    assert h.sql("SELECT node, count(*), count_if(offered) FROM devices GROUP BY node ORDER BY node") == [
        ("n0", 8, 7),
        ("n1", 8, 0),
    ]


def test_a_pod_claims_by_the_template_of_its_own_namespace(h):
    spec = {"spec": {"devices": {"requests": [{"exactly": {"deviceClassName": DRIVER, "count": 4}}]}}}
    Thing(h, 0, "ResourceClaimTemplate", "storm-b", "gpus-1", spec=spec)
    for tenant in "ab":
        h.claiming(tenant, 1, 1, tenant=tenant)
    assert h.sql("SELECT job, gpus FROM pods ORDER BY job") == [("a", 1), ("b", 4)]


def test_a_claim_of_no_pod_or_under_no_quota_is_still_a_charge(h):
    quota(h, 4)
    spec = {"devices": {"requests": [{"exactly": {"deviceClassName": DRIVER, "count": 2}}]}}
    for tenant in "ab":
        Thing(h, 5, "ResourceClaim", f"storm-{tenant}", "by-hand", spec=spec)
    assert h.sql("SELECT account, quota, quantity FROM charges ORDER BY account") == [
        ("storm-a", "ResourceQuota storm-a/gpus", 2),
        ("storm-b", None, 2),
    ]


def test_a_claim_is_charged_while_it_exists_allocated_or_not(h):
    quota(h, 4)
    Claim(h.claiming("gone", 5, 4), 5, 4).gone(6)
    Claim(h.claiming("waiting", 7, 4), 7, 4)
    h.holding("over", 8, 0)
    assert column(h.judge()["quota_respected"], "charged") == ["over-0-gpus"]


def test_a_claim_that_outlives_its_pod_is_a_leak(h):
    h.holding("x", 1, 0)[0].exit(5)
    assert column(h.judge()["no_leaks"], "holder") == ["the charge for x-0-gpus"]


@pytest.mark.parametrize(("freed", "holders"), [(True, []), (False, ["the charge for x-0-gpus"])])
def test_an_orphaned_claim_may_stay_but_not_keep_its_devices(h, freed, holders):
    pod, claim = h.holding("x", 1, 0)
    h.edit(5, "delete", "Pod/x", propagation="Orphan")
    pod.delete(5).gone(6)
    claim.patch(5, metadata={"ownerReferences": None})
    if freed:
        claim.free(6)
    assert column(h.judge()["no_leaks"], "holder") == holders


def test_a_backlog_excuses_a_claim_that_is_slow_to_go_but_not_one_that_is_made_again(h):
    h.manifest["ended"] = "finished"
    h.holding("slow", 1, 0)[0].exit(80)
    pod, claim = h.holding("haunted", 1, 1)
    pod.exit(5)
    claim.gone(95)
    Claim(pod, 96, 1)
    assert column(h.judge()["no_leaks"], "holder") == ["a new charge for haunted-0-gpus"]


def test_gpus_that_must_share_a_numa_node(h):
    h.holding("together", 1, 0, 1, topology="numa")
    h.holding("apart", 1, 3, 4, topology="numa")
    h.holding("indifferent", 1, 2, 5)
    assert column(h.judge()["topology_respected"], "job") == ["apart"]


@pytest.mark.parametrize(("freed", "verdict"), [(30, "fail"), (60, "pass")])
def test_a_refused_claim_is_allowed_its_backoff(h, freed, verdict):
    quota(h, 4, 4).patch(freed, status={"used": {DEVICES: "0"}})
    h.claiming("x", 1, 1)
    assert h.judge(check("no_stuck_jobs"))["no_stuck_jobs"].verdict == verdict
