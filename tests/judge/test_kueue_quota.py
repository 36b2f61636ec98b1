"""Kueue's queues and cohorts: what they allow over time, and which overruns a fault leaves in doubt."""

import pytest

from stormgpu.spec.policies import Tenant
from tests.judge.flavors import flavor, group, queue_of
from tests.judge.history import GPU, Thing, column, outcome


def overruns(k):
    return column(k.only("quota_respected"), "charged", "limited_by", "total", "maximum")


class TestLimits:
    def test_each_flavor_and_resource_has_a_total_and_a_limit_of_its_own(self, k):
        flavor(k, "spare")
        queue_of(k, "a", group(gpu=8, spare=2), group("cpu", gpu=3), cohort=None)
        k.job("first", gpus=6, cpu_milli=2000).workload.reserve(1)
        k.job("spare", gpus=2).workload.reserve(2, flavor="spare")
        k.job("over-in-spare").workload.reserve(3, flavor="spare")
        k.job("over-in-cpu", cpu_milli=2000).workload.reserve(4)
        k.job("over-in-gpus", gpus=2).workload.reserve(5)
        assert column(k.only("quota_respected"), "charged", "resource", "total", "maximum") == [
            ("over-in-spare", GPU, 3, 2),
            ("over-in-cpu", "cpu", 4, 3),
            ("over-in-gpus", GPU, 9, 8),
        ]

    def test_a_neighbours_use_of_another_flavor_leaves_what_it_lends_of_this_one(self, k):
        flavor(k, "spare")
        queue_of(k, "a", group(gpu=2))
        queue_of(k, "b", group(gpu=4, spare=8))
        k.job("neighbour", tenant="b").workload.reserve(1)
        k.job("neighbour-in-spare", tenant="b", gpus=8).workload.reserve(2, flavor="spare")
        k.job("borrower", gpus=5).workload.reserve(3)
        k.job("over").workload.reserve(4)
        assert overruns(k) == [("over", "Cohort all", 7, 6)]

    def test_a_limit_that_is_raised_later_excuses_nothing(self, k):
        k.queue("a", 2, cohort=None)
        k.job("early", gpus=3).workload.reserve(5)
        k.job("racing").workload.reserve(19)
        k.queue("a", 8, cohort=None, at=20)
        assert overruns(k) == [("early", "ClusterQueue storm-a", 3, 2)]

    def test_what_a_queue_does_not_lend_is_its_own_though_the_cohort_is_overdrawn(self, k):
        k.queue("a", 4)
        k.queue("b", 4, lend=0)
        k.job("greedy", gpus=5).workload.reserve(1)
        k.job("own", tenant="b", gpus=4).workload.reserve(2)
        assert overruns(k) == [("greedy", "Cohort all", 5, 4)]

    def test_a_cohort_needs_no_object_and_lends_its_own_quota_once_it_has_one(self, k):
        k.queue("a", 2)
        k.queue("stranger", 64, cohort="other")
        k.job("before", gpus=3).workload.reserve(5).finish(6)
        Thing(k, 20, "Cohort", None, "all", spec={"resourceGroups": [group(gpu=4)]})
        k.job("after", gpus=6).workload.reserve(30)
        k.job("beyond").workload.reserve(31)
        assert overruns(k) == [("before", "Cohort all", 3, 2), ("beyond", "Cohort all", 7, 6)]

    def test_a_reservation_that_shrinks_is_no_new_charge(self, k):
        k.queue("a", 8)
        k.job("x", pods=8).workload.reserve(1).patch(30, status={"reclaimablePods": [{"name": "main", "count": 1}]})
        k.queue("a", 2, at=10)
        result = k.only("quota_respected")
        assert (outcome(result), result.examined) == ("kept", 1)

    def test_a_gap_leaves_earlier_overruns_certain(self, k):
        k.queue("a", 2)
        k.job("before", gpus=3).workload.reserve(5)
        k.gap("ClusterQueue", 10, 20)
        k.job("after").workload.reserve(30)
        result = k.only("quota_respected")
        assert (column(result, "charged"), [each.count for each in result.unjudged]) == (["before"], [1])

    @pytest.mark.parametrize(("borrow", "shown"), [(0, True), (None, False)])
    def test_with_nothing_charged_the_check_shows_only_if_a_tenant_has_a_ceiling(self, k, borrow, shown):
        k.queue("a", 8, borrow)
        k.tenants["a"] = Tenant(quota=8, borrow=borrow)
        k.job("x", gpus=9)
        assert ("quota_respected" in k.judge()) == shown


class TestLimitsThatKueueMayNotHaveHeardOf:
    def test_only_a_fault_between_kueue_and_its_queues_leaves_an_overrun_in_doubt(self, k):
        faults = {
            "partition": ("partition", "kueue-0", {}),
            "late-queues": ("watch-delay", "kueue-0", {"resource": "clusterqueues"}),
            "late-pods": ("watch-delay", "kueue-0", {"resource": "pods"}),
            "other-component": ("partition", "kube-scheduler-0", {}),
            "long-latency": ("latency", "kueue-0", {"delay_s": 2}),
            "short-latency": ("latency", "kueue-0", {"delay_s": 0.1}),
        }
        for at, (name, (kind, target, keys)) in zip(range(5, 95, 15), faults.items(), strict=True):
            k.queue(name, 8, cohort=None)
            k.fault(kind, target, at, at + 6, **keys)
            k.queue(name, 1, cohort=None, at=at + 1)
            k.job(name, tenant=name, gpus=2).workload.reserve(at + 5)
        result = k.only("quota_respected")
        assert column(result, "charged") == ["late-pods", "other-component", "short-latency"]
        assert [each.count for each in result.unjudged] == [3]

    def test_the_doubt_covers_the_resource_that_changed_in_its_queue_and_cohort(self, k):
        k.fault("partition", "kueue-0", 15, 30)
        k.queue("lowered", 8, borrow=0, cpu=1)
        k.queue("lowered", 1, borrow=0, cpu=1, at=20)
        k.queue("bystander", 1, cohort=None)
        k.queue("borrower", 0)
        k.job("lowered", tenant="lowered", gpus=2).workload.reserve(25)
        k.job("borrower", tenant="borrower").workload.reserve(26)
        k.job("other-resource", tenant="lowered", gpus=0, cpu_milli=2_000_000).workload.reserve(27)
        k.job("other-queue", tenant="bystander", gpus=2).workload.reserve(28)
        assert column(k.only("quota_respected"), "charged") == ["other-resource", "other-queue"]

    @pytest.mark.parametrize(
        ("patch", "verdict"), [({"spec": {"parentName": None}}, "inconclusive"), ({"metadata": {"labels": {}}}, "fail")]
    )
    def test_an_edit_of_a_cohort_counts_unless_it_is_of_metadata(self, k, patch, verdict):
        k.queue("a", 1)
        k.fault("partition", "kueue-0", 15, 30)
        k.edit(20, "patch", "Cohort/all", patch=patch)
        k.job("x", gpus=2).workload.reserve(25)
        assert k.only("quota_respected").verdict == verdict


class TestViews:
    def test_limits_are_of_queues_while_they_exist_with_the_usage_that_each_reports(self, k):
        k.cohort("all", 16)
        used = {"spare": {GPU: "1"}, "gpu": {"cpu": "2", GPU: "3"}}
        reported = [
            {"name": name, "resources": [{"name": resource, "total": total} for resource, total in totals.items()]}
            for name, totals in used.items()
        ]
        k.queue("a", 4, borrow=2).patch(10, status={"flavorsReservation": reported}).gone(20)
        query = "SELECT quota, from_s, to_s, nominal, maximum, used FROM limits WHERE resource = gpu() ORDER BY from_s"
        assert k.sql(query) == [("ClusterQueue storm-a", 0, 10, 4, 6, 0), ("ClusterQueue storm-a", 10, 20, 4, 6, 3)]

    def test_a_queue_borrows_while_it_holds_more_than_its_nominal_quota_of_the_time(self, k):
        for tenant, (before, after) in {"raised": (2, 8), "lowered": (8, 2), "ample": (8, 8)}.items():
            k.queue(tenant, before)
            k.queue(tenant, after, at=30)
            k.job(f"{tenant}-1", tenant=tenant, gpus=4).workload.reserve(10).finish(20)
            k.job(f"{tenant}-2", tenant=tenant, gpus=4).workload.reserve(25).finish(40)
            k.job(f"{tenant}-3", tenant=tenant, gpus=4).workload.reserve(50).finish(60)
        assert k.sql("FROM borrowings ORDER BY from_s") == [
            ("storm-raised", 10, 20),
            ("storm-raised", 25, 30),
            ("storm-lowered", 30, 40),
            ("storm-lowered", 50, 60),
        ]

    def test_queues_have_their_policies_over_time_and_the_root_of_their_cohorts(self, k):
        k.cohort("team", parent="root")
        k.queue("a", 4, cohort="team", strict=True)
        k.queue("b", 4, cohort=None).patch(10, spec={"preemption": {"withinClusterQueue": "LowerOrNewerEqualPriority"}})
        assert k.sql("SELECT queue, from_s, to_s, keeps_order, evicts_equals, pool FROM queues ORDER BY ALL") == [
            ("storm-a", 0, None, True, False, "Cohort root"),
            ("storm-b", 0, 10, False, False, "ClusterQueue storm-b"),
            ("storm-b", 10, None, False, True, "ClusterQueue storm-b"),
        ]
