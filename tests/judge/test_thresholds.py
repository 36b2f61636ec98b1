"""The limits that a profile can set on a run without faults, and their filters."""

from pytest import approx

from tests.judge.history import check, column


class TestQueueWait:
    def test_each_statistic_passes_at_its_limit_and_fails_below(self, h):
        for wait in (1, 2, 3, 10):
            h.ran(f"w{wait}", 5, start=5 + wait)
        values = {"max": 10, "mean": 4, "p50": 2, "p75": 3, "p99.9": 10}
        limits = [{stat: value - less} for less in (0, 0.1) for stat, value in values.items()]
        results = h.judge(*(check("queue_wait", **limit) for limit in limits))
        assert results.of("queue_wait") == [(verdict, each) for verdict in ("pass", "fail") for each in values.values()]
        assert column(results["queue_wait-9"], "job", "wait_s") == [("w10", 10), ("w3", 3)]

    def test_a_wait_runs_from_when_the_job_was_due_until_its_last_pod_starts(self, h):
        gang = h.job("gang", 1, pods=2, sent=False).request(4).appear(4)
        gang.pod(4).run(5)
        gang.pod(4).run(8)
        results = h.judge(check("queue_wait", max=7))
        assert results.of("queue_wait") == [("pass", 7)]
        assert "3.0 s late" in results.result.notes[0]

    def test_a_lower_bound_can_fail_a_limit_but_never_satisfy_one(self, h):
        h.ran("x", 0, start=1)
        h.waiting("never", 90)
        results = h.judge(check("queue_wait", max=9), check("queue_wait", max=11), check("queue_wait", p50=1))
        assert results.of("queue_wait") == [("fail", 10), ("inconclusive", 10), ("pass", 1)]
        assert column(results["queue_wait"], "job", "started_s") == [("never", None)]

    def test_filters(self, h):
        h.ran("w", 0, start=1, tenant="a", priority="high", load="one")
        h.ran("x", 0, start=2, tenant="a", priority="low", load="two")
        h.ran("y", 0, start=3, tenant="b", priority="high", load="two")
        h.ran("z", 0, start=4, tenant="b", load="three")
        filters = [{"tenant": "a"}, {"priority": "high"}, {"load": "one"}, {"tenant": "a", "priority": "high"}]
        filters.append({"tenant": "b", "load": "one"})
        results = h.judge(*(check("queue_wait", max=2, **each) for each in filters))
        assert results.of("queue_wait") == [("pass", 2), ("fail", 3), ("pass", 1), ("pass", 1), ("inconclusive", None)]

    def test_phases_do_not_blame_calm_times_for_a_fault(self, h):
        h.fault("controller-kill", "kube-scheduler-0", 10, 20)
        h.ran("before", 1, start=2)
        h.ran("overtaken", 8, start=25)
        h.ran("during", 10, start=24)
        h.ran("after", 20, start=23)
        limits = [(5, "before"), (1.5, "before"), (5, "during"), (5, "after")]
        results = h.judge(*(check("queue_wait", max=limit, phase=phase) for limit, phase in limits))
        assert results.of("queue_wait") == [("pass", 1), ("fail", 2), ("fail", 14), ("pass", 3)]


class TestThroughput:
    def test_the_rate_runs_from_the_first_due_to_the_last_start(self, h):
        for index in range(8):
            h.ran(f"x{index}", 10, start=10.5 + index / 2)
        results = h.judge(check("throughput", min=2), check("throughput", min=2.1))
        assert results.of("throughput") == [("pass", 2), ("fail", 2)]
        assert results["throughput-2"].rows == [{"started": 8, "seconds": 4, "jobs_per_s": 2}]

    def test_jobs_that_never_start_lower_it(self, h):
        h.ran("x", 0, start=1)
        h.waiting("y", 0, tenant="b")
        results = h.judge(*(check("throughput", min=1, **each) for each in ({}, {"tenant": "a"}, {"tenant": "b"})))
        assert results.of("throughput") == [("fail", 0.01), ("pass", 1), ("fail", 0)]

    def test_a_phase_without_work_is_not_slow(self, h):
        h.ran("x", 0, start=1)
        h.fault("node-drain", "n1", 10, 20)
        h.ran("y", 21, start=22)
        results = h.judge(check("throughput", min=0.5, phase="during"), check("throughput", min=0.5, phase="after"))
        assert results.of("throughput") == [("inconclusive", None), ("pass", 0.5)]


class TestGpuAllocation:
    def test_only_the_time_in_which_pods_wait_counts(self, h):
        h.ran("x", 0, until=20, gpus=8)
        h.ran("y", 0, until=20, gpus=4, node="n1")
        h.ran("big", 10, start=20, until=30, gpus=8)
        results = h.judge(check("gpu_allocation", min=0.75), check("gpu_allocation", min=0.76))
        assert results.of("gpu_allocation") == [("pass", 0.75), ("fail", 0.75)]
        assert results["gpu_allocation-2"].rows == [
            {"from_s": 10, "to_s": 20, "capacity": 16, "allocated": 12, "pods_waiting": 1}
        ]

    def test_gpus_that_are_cordoned_or_another_tenants_are_not_idle(self, h):
        h.nodes["n1"].patch(1, spec={"unschedulable": True})
        h.ran("x", 0, gpus=8)
        h.waiting("y", 10, tenant="b")
        results = h.judge(*(check("gpu_allocation", min=1, **each) for each in ({}, {"tenant": "b"}, {"tenant": "a"})))
        assert results.of("gpu_allocation") == [("pass", 1), ("pass", 1), ("inconclusive", None)]

    def test_a_pod_that_the_scheduler_ignores_is_waiting(self, h):
        h.job("x").pod()
        assert h.judge(check("gpu_allocation", min=0.1)).of("gpu_allocation") == [("fail", 0)]


class TestFairness:
    def compete(self, h, **held):
        for node, (tenant, gpus) in zip(("n0", "n1"), held.items(), strict=True):
            h.ran(f"{tenant}-runs", 0, gpus=gpus, tenant=tenant, node=node)
            h.waiting(f"{tenant}-waits", 0, gpus=8, tenant=tenant)

    def test_equal_shares_are_fair_and_a_modest_tenant_is_not_wronged(self, h):
        self.compete(h, a=6, b=6)
        h.ran("modest", 0, tenant="c")
        assert h.judge(check("fairness", min=1)).of("fairness") == [("pass", 1)]

    def test_unequal_shares_give_jains_index(self, h):
        self.compete(h, a=6, b=2)
        results = h.judge(check("fairness", min=0.8), check("fairness", min=0.81))
        assert results.of("fairness") == [("pass", approx(0.8)), ("fail", approx(0.8))]
        assert column(results["fairness-2"], "tenant", "of_equal_share") == [("b", 0.5), ("a", 1.5)]

    def test_a_tenant_that_has_taken_everything_competes_though_it_waits_for_nothing(self, h):
        h.ran("hog", 0, gpus=8)
        h.waiting("starved", 0, gpus=8, tenant="b")
        assert h.judge(check("fairness", min=0.9)).of("fairness") == [("fail", 0.5)]

    def test_without_a_contest_it_says_nothing(self, h):
        h.ran("x", 0, gpus=8)
        h.ran("y", 0, tenant="b", node="n1")
        assert h.judge(check("fairness", min=0.9)).of("fairness") == [("inconclusive", None)]


class TestStarvation:
    def test_the_wait_after_a_preemption_counts(self, h):
        job = h.job("victim")
        job.pod().run(1).preempt(10)
        job.pod(20).run(40)
        h.ran("overtaker", 15)
        results = h.judge(check("starvation", max=30), check("starvation", max=29))
        assert results.of("starvation") == [("pass", 30), ("fail", 30)]
        assert column(results["starvation-2"], "job", "from_s", "to_s", "started_meanwhile") == [("victim", 10, 40, 1)]

    def test_half_a_gang_is_still_waiting(self, h):
        gang = h.job("gang", 50, pods=2)
        gang.pod().run(50)
        gang.pod().unschedulable(50)
        results = h.judge(check("starvation", max=49), check("starvation", max=51))
        assert results.of("starvation") == [("fail", 50), ("inconclusive", 50)]

    def test_jobs_that_are_over_do_not_starve(self, h):
        h.job("planned", fails=True).fail(3).pod().run(1).exit(2, 1)
        h.job("bare", kind="Pod").pod().run(1).preempt(2)
        h.job("counted").complete(3).pod().run(1).preempt(2, code=0)
        gang = h.job("gang", pods=2).complete(51)
        gang.pod().run(1).exit(2)
        gang.pod().run(1).exit(50)
        assert h.judge(check("starvation", max=1)).of("starvation") == [("pass", 1)]


class TestPreemptionChurn:
    def test_it_counts_preemptions_of_each_job(self, h):
        job = h.job("victim")
        job.pod().run(1).preempt(2)
        job.pod(2).run(2).preempt(3)
        h.ran("x")
        results = h.judge(*(check("preemption_churn", **limit) for limit in ({"max": 2}, {"max": 1}, {"mean": 1})))
        assert results.of("preemption_churn") == [("pass", 2), ("fail", 2), ("pass", 1)]
        assert column(results["preemption_churn-2"], "job", "preemptions") == [("victim", 2)]

    def test_a_gang_taken_at_once_is_preempted_once_even_if_it_never_ran_whole(self, h):
        gang = h.job("gang", pods=3)
        gang.pod().run(1).preempt(10)
        gang.pod().run(2).preempt(10.1)
        gang.pod().unschedulable(2)
        assert h.judge(check("preemption_churn", max=1)).of("preemption_churn") == [("pass", 1)]

    def test_evictions_and_victims_that_finished_first_are_no_preemptions(self, h):
        h.job("evicted").pod().run(1).evict(2).exit(3, 143)
        h.job("lucky").pod().run(1).disrupt(2, "PreemptionByScheduler").exit(2).gone(2)
        h.job("failed", fails=True).pod().run(1).disrupt(2, "PreemptionByScheduler").exit(2, 1).gone(2)
        assert h.judge(check("preemption_churn", max=0)).of("preemption_churn") == [("pass", 0)]


def test_a_pod_that_quota_refused_satisfies_no_limit_on_waits(h):
    h.ran("x", until=2, kind="Pod")
    h.job("refused", kind="Pod", sent=False).request(0, "refused", 403, "exceeded quota")
    results = h.judge(check("queue_wait", max=500), check("starvation", max=50))
    assert (results["queue_wait"].verdict, results["starvation"].verdict) == ("inconclusive", "fail")
