"""gpu_overcommit, quota_respected and jobs_accounted."""

from tests.judge.history import GPU, Pod, check, column


class TestGpuOvercommit:
    def test_a_violation_names_node_time_and_pods(self, h):
        h.ran("over", 0, until=1, gpus=8)
        h.ran("x", 1, gpus=6)
        h.ran("y", 2, gpus=3)
        h.ran("elsewhere", 2, gpus=8, node="n1")
        results = h.judge()
        assert results["gpu_overcommit"].rows == [
            {"node": "n0", "t_s": 2, "resource": GPU, "bound": 9, "offered": 8, "pods": "x-0 y-0"}
        ]
        assert (results["gpu_overcommit"].verdict, results.verdict) == ("fail", "fail")

    def test_at_one_time_only_the_versions_tell_a_handover_from_an_overlap(self, h):
        h.job("a", gpus=8).pod().run(1).exit(5)
        h.job("b", gpus=8).pod().run(5)
        first = h.job("c", gpus=8).pod().run(1, "n1")
        h.job("d", gpus=8).pod().run(5, "n1")
        first.exit(5)
        assert column(h.judge()["gpu_overcommit"], "pods") == ["c-0 d-0"]

    def test_a_terminating_pod_still_holds_its_gpus(self, h):
        h.job("x", gpus=8).pod().run(1).evict(2).exit(9, 143)
        h.ran("y", 3, gpus=1)
        assert column(h.judge()["gpu_overcommit"], "bound") == [9]

    def test_pods_that_are_not_ours_count(self, h):
        Pod(h, 0, "other", "squatter", 8, {}).run(0)
        h.ran("x", 3)
        assert column(h.judge()["gpu_overcommit"], "pods") == ["squatter x-0"]

    def test_a_pod_that_ended_in_a_gap_causes_no_overcommit(self, h):
        h.job("vanished", gpus=8).pod().run(1).exit(11).gone(11)
        h.job("finished", gpus=8).pod().run(1, "n1").exit(11).patch(15, metadata={"finalizers": []})
        h.ran("in-gap", 12, gpus=8, node="n1")
        h.ran("after", 21, gpus=8)
        h.gap("Pod", 10, 20)
        result = h.judge()["gpu_overcommit"]
        assert (result.verdict, result.rows) == ("inconclusive", [])

    def test_a_violation_stands_despite_gaps_and_undelivered_load(self, h):
        h.ran("x", 1, gpus=8)
        h.ran("y", 25, gpus=8)
        h.job("unsent", sent=False)
        h.gap("Pod", 10, 20)
        h.gap("Node", 10, 30)
        assert h.judge()["gpu_overcommit"].verdict == "fail"

    def test_losing_gpus_condemns_only_bindings_made_after_the_settling_time(self, h):
        h.ran("before", 1, gpus=7)
        h.nodes["n0"].offer(10, 7)
        h.ran("racing", 11, until=12)
        h.ran("late", 13)
        assert column(h.judge()["gpu_overcommit"], "t_s", "offered") == [(13, 7)]

    def test_a_scheduler_that_we_kept_from_hearing_of_lost_gpus_is_held_to_the_full_size(self, h):
        h.fault("partition", "kube-scheduler-0", 5, 20)
        h.nodes["n0"].offer(10, 7)
        h.ran("excused", 20, gpus=8)
        h.ran("not-excused", 21)
        assert column(h.judge()["gpu_overcommit"], "bound") == [9]

    def test_a_binding_to_an_unknown_node_is_no_pass(self, h):
        h.ran("x", 1, gpus=64, node="ghost")
        result = h.judge()["gpu_overcommit"]
        assert (result.verdict, result.set_aside[0].subjects) == ("inconclusive", ["ghost"])

    def test_no_binding_is_no_pass(self, h):
        h.waiting("x", gpus=9)
        assert h.judge()["gpu_overcommit"].verdict == "inconclusive"

    def test_it_is_left_out_when_nothing_is_bound_and_no_job_wants_a_gpu(self, h):
        h.job("x", gpus=0)
        assert "gpu_overcommit" not in h.judge()


class TestQuotaRespected:
    def test_a_pod_is_charged_from_its_creation(self, h):
        h.quota(4)
        h.waiting("x", 1, gpus=3)
        h.waiting("y", 2, gpus=2)
        h.job("unsent", sent=False)
        result = h.judge()["quota_respected"]
        assert result.verdict == "fail"
        assert column(result, "tenant", "t_s", "charged", "quantity", "total", "maximum") == [("a", 2, "y-0", 2, 5, 4)]

    def test_a_full_quota_can_be_handed_over_and_binds_no_other_tenant(self, h):
        h.quota(4)
        h.quota("1k", tenant="b")
        h.ran("x", 1, until=5, gpus=4)
        h.ran("y", 5, gpus=4)
        h.ran("big", 1, gpus=8, tenant="b", node="n1")
        h.ran("free", 1, gpus=4, tenant="c")
        results = h.judge()
        assert (results.verdict, results["quota_respected"].examined) == ("pass", 3)

    def test_lowering_a_quota_condemns_only_later_charges(self, h):
        h.quota(8)
        h.ran("before", 1, gpus=6)
        h.quota(2, at=10)
        h.ran("racing", 11)
        h.ran("late", 13)
        assert column(h.judge()["quota_respected"], "charged", "maximum") == [("late-0", 2)]

    def test_a_deleted_quota_binds_nothing(self, h):
        h.quota(1).gone(10)
        h.ran("x", 1)
        h.ran("y", 20, gpus=4)
        assert h.judge()["quota_respected"].verdict == "pass"

    def test_a_terminating_pod_is_charged_only_for_its_grace_period(self, h):
        h.quota(4)
        h.job("x", gpus=4).pod().run(1).evict(10, grace=30)
        h.ran("early", 20, until=21)
        h.ran("in-time", 41, gpus=4)
        assert column(h.judge()["quota_respected"], "charged") == ["early-0"]

    def test_a_pod_is_charged_through_its_grace_period_despite_an_earlier_gap_and_for_ever_if_it_has_none(self, h):
        h.gap("Pod", 2, 4)
        for tenant, grace in (("a", 30), ("b", None)):
            h.quota(4, tenant=tenant)
            h.job(f"old-{tenant}", 10, gpus=4, tenant=tenant).pod().run(10).delete(40, grace)
            h.ran(f"new-{tenant}", 60, tenant=tenant, node="n1")
        h.ran("bystander", 50, tenant="c", node="n1")
        assert column(h.only("quota_respected"), "charged") == ["new-a-0", "new-b-0"]

    def test_a_charge_is_not_held_to_a_quota_that_was_just_coming_or_going(self, h):
        h.quota(1, at=49, tenant="coming")
        h.quota(1, tenant="going").gone(51)
        h.quota(1, tenant="standing").gone(60)
        for tenant in h.quotas:
            h.ran(tenant, 50, gpus=2, tenant=tenant)
        assert column(h.only("quota_respected"), "tenant") == ["standing"]

    def test_a_gap_in_the_quotas_leaves_only_the_charges_of_its_own_time_in_doubt(self, h):
        h.quota(1)
        h.gap("ResourceQuota", 20, 30)
        for name, at in (("before", 10), ("during", 25), ("after", 40)):
            h.ran(name, at, until=at + 1, gpus=2)
        assert column(h.only("quota_respected"), "charged") == ["before-0", "after-0"]

    def test_a_forced_deletion_frees_quota_at_once(self, h):
        h.quota(4)
        h.job("at-the-start", gpus=4).pod().delete(0.5, grace=0)
        h.job("shortened", 1, gpus=4).pod().run(1).evict(10, grace=30).delete(11, grace=0)
        h.ran("next", 12, gpus=4)
        assert h.judge()["quota_respected"].verdict == "pass"

    def test_what_happened_in_a_gap_causes_no_violation(self, h):
        h.quota(8)
        h.job("vanished", gpus=4).pod().run(1).exit(11).gone(11)
        h.job("overdue", gpus=4).pod().run(1).evict(11, grace=30)
        h.gap("Pod", 10, 50)
        h.ran("next", 51, gpus=8, node="n1")
        h.gap("ResourceQuota", 60, 70)
        h.quota(9, at=61)
        h.ran("raised", 62)
        result = h.judge()["quota_respected"]
        assert (result.verdict, result.rows) == ("inconclusive", [])

    def test_a_quota_that_was_never_seen_is_no_pass(self, h):
        h.quota(4)
        h.changes.pop()
        h.ran("x", 1, gpus=8)
        assert h.judge().not_passed() == {"quota_respected": "inconclusive"}

    def test_it_applies_when_named_even_without_a_quota(self, h):
        h.ran("x")
        assert h.judge(check("quota_respected")).not_passed() == {"quota_respected": "inconclusive"}


class TestJobsAccounted:
    def test_each_way_to_lose_count(self, h):
        h.job("lost", 1, sent=False).request(1)
        h.job("twice", 2).appear(3)
        h.job("deleted", 3).object.gone(9)
        h.ran("miscounted", 4, until=5).complete(6, successes=2)
        h.ran("rerun", 5, until=6).pod(7).run(7).exit(8)
        h.job("hollow", 6).complete(7)
        h.job("taken", 7, kind="Pod").pod().run(7).delete(8).gone(9)
        result = h.judge()["jobs_accounted"]
        assert result.verdict == "fail"
        assert dict(column(result, "job", "problem")) == {
            "lost": "accepted, but never seen",
            "twice": "created more than once",
            "deleted": "deleted before it finished",
            "miscounted": "2 successes for 1 completions",
            "rerun": "2 successes for 1 completions",
            "hollow": "complete with 0 of 1 pods succeeded",
            "taken": "deleted before it finished",
        }

    def test_replacements_victims_and_planned_failures_are_no_violation(self, h):
        replaced = h.job("replaced")
        replaced.pod().run(1).preempt(2, code=0)
        replaced.pod(12).run(12).exit(13)
        replaced.complete(14)
        h.job("counted-victim").complete(3).pod().run(1).preempt(2, code=0)
        h.job("planned", fails=True).fail(3).pod().run(1).exit(2, 1)
        h.job("bare-victim", kind="Pod").pod().run(1).preempt(2)
        h.job("bare-killed", kind="Pod").pod().run(1).delete(5).exit(5, 143).gone(5)
        h.fault("pod-kill", "bare-killed", 5, 5)
        h.job("tidied", kind="Pod", fails=True).pod().run(1).exit(2, 1).gone(2)
        h.ran("gang", pods=3, until=4, node="n1")
        h.job("pod-news-is-late", 90).complete(99.5).pod().run(90)
        result = h.judge()["jobs_accounted"]
        assert (result.verdict, result.examined) == ("pass", 8)
