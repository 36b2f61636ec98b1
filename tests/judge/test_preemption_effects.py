"""What preemption does to jobs over a run: who is kept waiting for it, how victims fare, and how often."""

import pytest

from tests.judge.history import Node, Pod, column
from tests.judge.victims import OURS, SATURATED, THEIRS, findings, share, take

TOO_SOON = "unjudged: it could preempt, but the run ended too soon to tell"


class TestTimely:
    @staticmethod
    def entitled(h, name, at, due=10):
        """It needs all of one node. An equal holds half of that until `at`, and a lower pod the rest."""
        Node(h, name, 8, model=name)
        h.ran(f"under-{name}", node=name, gpus=4, priority="low")
        h.ran(f"beside-{name}", until=at, node=name, gpus=4, priority="high")
        return h.waiting(name, due, gpus=8, priority="high", models=[name]).pods[0]

    def test_a_settled_run_judges_a_right_that_has_stood_long_enough(self, h):
        for name, at in (("long", 50), ("lately", 95), ("just-now", 99), ("never", None)):
            self.entitled(h, name, at)
        assert findings(h.only("preemption_timely")) == {"long": "fail", "lately": TOO_SOON}

    def test_a_run_that_is_cut_off_excuses_a_job_that_had_waited_and_only_just_gained_the_right(self, h):
        h.manifest["ended"] = "timeout"
        self.entitled(h, "long", 50)
        self.entitled(h, "lately", 95)
        self.entitled(h, "newcomer", 50, due=95)
        excuse = "excused: it gained the right just before the run was cut off"
        assert findings(h.only("preemption_timely")) == {"long": "fail", "lately": excuse, "newcomer": TOO_SOON}

    @pytest.mark.parametrize(("ended", "expected"), [("timeout", SATURATED), ("settled", "fail")])
    def test_a_saturated_machine_matters_only_if_the_run_had_not_settled(self, h, ended, expected):
        h.manifest |= {"ended": ended, "cpu_busy": 0.99}
        self.entitled(h, "x", 50)
        assert findings(h.only("preemption_timely")) == {"x": expected}

    def test_only_a_preemption_of_its_own_since_it_gained_the_right_excuses_a_job(self, h):
        self.entitled(h, "never", 50)
        for name, at in (("since", 60), ("before", 20)):
            take(h.job(f"victim-of-{name}").pod().run(1), at, self.entitled(h, name, 50))
        expected = {"never": "fail", "since": "excused: it has preempted", "before": "fail"}
        assert findings(h.only("preemption_timely")) == expected

    def test_it_examines_the_jobs_that_wait_above_one_that_still_runs(self, h):
        h.ran("over", until=5)
        h.waiting("lowest", gpus=16)
        h.ran("running", priority="low")
        h.ran("running-above", priority="high")
        h.waiting("level", gpus=16, priority="low")
        h.waiting("above", gpus=16, priority="high")
        result = h.only("preemption_timely")
        assert (result.verdict, result.examined) == ("pass", 1)

    def test_it_examines_the_jobs_that_wait_while_another_queue_still_borrows(self, k):
        for tenant in ("lends", "borrows", "borrowed"):
            k.queue(tenant, 4)
        k.job("over", tenant="borrowed", gpus=5).start(1).succeed(5)
        k.job("running", tenant="borrows", gpus=5).start(6)
        for name, tenant in (("lender", "lends"), ("another-lender", "lends"), ("borrower", "borrows")):
            k.job(name, 10, tenant=tenant, gpus=16)
        result = k.only("preemption_timely")
        assert (result.verdict, result.examined) == ("pass", 2)

    @pytest.mark.parametrize(("cohort", "verdict"), [("other", "fail"), ("all", "pass")])
    def test_only_a_change_in_its_own_cohort_starts_the_wait_for_a_preemption_anew(self, k, cohort, verdict):
        k.queue("a", 8, borrow=0, preemption={"withinClusterQueue": "LowerPriority"})
        k.queue("b", 1, cohort=cohort)
        k.job("low", gpus=8, priority="low").start(1)
        k.job("x", 10, priority="high")
        k.job("elsewhere", tenant="b").start(1, "n1").succeed(99.5)
        assert k.only("preemption_timely").verdict == verdict


class TestGraceful:
    @staticmethod
    def victim(h, name, grace=30, until=20, code=143, back=True, gpus=8, **plan):
        """On a node of its own, it is told to stop at 10 s, and needs 10 s for that."""
        Node(h, name, 8)
        job = h.ran(name, node=name, gpus=gpus, shutdown_s=10, **plan)
        job.pods[0].disrupt(10, "PreemptionByScheduler").delete(10, grace)
        if until:
            job.pods[0].exit(until, code).gone(until)
        if back:
            job.pod(50).run(50)
        return job

    def test_a_victim_gets_its_grace_period_and_as_much_of_it_as_it_needs(self, h):
        self.victim(h, "whole")
        self.victim(h, "shortened", grace=29)
        self.victim(h, "killed", until=17)
        self.victim(h, "done-early", until=12, code=0)
        self.victim(h, "needs-more-than-it-has", grace=5, until=15, grace_s=5)
        assert findings(h.only("preemption_graceful")) == {
            "shortened": "it got 29 s of its grace period of 30 s",
            "killed": "it was gone after 7.0 s, and needed 10.0 s",
        }

    def test_only_gpus_of_its_node_that_are_given_away_while_it_stops_count(self, h):
        for name in ("given-away", "overfull-before", "overfull-after", "only-cores-given"):
            self.victim(h, name)
        h.ran("early", 15, node="given-away")
        h.ran("before", 5, until=6, node="overfull-before")
        h.ran("after", 60, node="overfull-after", pods=2, gpus=8)
        h.ran("cores", 15, node="only-cores-given", gpus=0, cpu_milli=50_000)
        self.victim(h, "room-for-both", gpus=7)
        h.ran("fits", 15, node="room-for-both")
        assert findings(h.only("preemption_graceful")) == {
            "given-away": "its GPUs were given away before it had exited"
        }

    def test_a_job_must_run_again_but_a_bare_pod_cannot(self, h):
        self.victim(h, "failed", back=False).fail(21)
        self.victim(h, "failed-once-back").fail(60)
        self.victim(h, "waiting", back=False)
        self.victim(h, "bare", back=False, kind="Pod")
        assert findings(h.only("preemption_graceful")) == {"failed": "its job was not requeued"}

    def test_it_is_in_doubt_while_a_victim_has_not_exited_or_not_run_again(self, h):
        self.victim(h, "not-exited", until=None)
        self.victim(h, "not-back", back=False)
        self.victim(h, "back-but-unplaced", back=False).pod(50).unschedulable(50)
        self.victim(h, "waits-for-another-reason").pods[1].evict(60).exit(60, 143)
        self.victim(h, "completed", back=False, code=0).complete(21)
        result = h.only("preemption_graceful")
        assert (result.verdict, result.examined, [each.count for each in result.unjudged]) == ("inconclusive", 5, [3])

    def test_it_examines_only_planned_pods_that_ran_and_were_preempted(self, h):
        self.victim(h, "victim")
        h.job("never-ran").pod().bind(1).preempt(10)
        h.ran("evicted").pods[0].evict(10, 0).exit(10, 137)
        # In a lab, only a fault or a manifest brings a pod that is in no plan.
        h.fault("apply", "n1", 0, 1)
        Pod(h, 0, "team", "unplanned", 1, {}).run(1).preempt(10)
        result = h.only("preemption_graceful")
        assert (result.verdict, result.examined) == ("pass", 1)


class TestLoops:
    @staticmethod
    def evict(victim, by, *times):
        for at in times:
            take(victim.pod(at - 1).run(at - 1), at, by.pod(at - 1))

    def test_two_jobs_are_in_a_loop_once_each_has_evicted_the_other_three_times(self, h):
        jobs = {name: h.job(name) for name in "abcdxyz"}
        for victim, by in ("ab", "ba", "cd", "xy", "yz", "zx"):
            self.evict(jobs[victim], jobs[by], 10, 30, 50)
        self.evict(jobs["d"], jobs["c"], 10, 30)
        h.ran("progress", 20, until=40)
        assert column(h.only("no_preemption_loop"), "job", "problem") == [("a", "it and b evicted each other")]

    def test_a_job_is_evicted_in_vain_three_times_only_if_nothing_moved_in_between(self, h):
        high = h.job("high", priority="high")
        self.evict(h.job("thrice"), high, 10, 12, 14)
        self.evict(h.job("twice"), high, 20, 22)
        self.evict(h.job("across-an-end"), high, 30, 32, 36)
        self.evict(h.job("across-a-fault"), high, 40, 42, 46)
        h.ran("ends", until=34)
        h.fault("node-drain", "n1", 44)
        assert column(h.only("no_preemption_loop"), "job", "times") == [("thrice", 3)]

    def test_a_job_can_be_evicted_in_vain_before_any_has_started(self, k):
        job, high = k.job("x"), k.job("high")
        for at in (10, 20, 30):
            job.workload.reserve(at - 1).preempt(at, high).release(at)
        assert column(k.only("no_preemption_loop"), "job", "times") == [("x", 3)]

    def test_on_a_users_cluster_their_work_may_take_the_same_room_again_and_again(self, h):
        self.evict(h.job("for-ours", tenant=OURS), h.job("ours", tenant=OURS), 10, 12, 14)
        self.evict(h.job("for-theirs", tenant=OURS), h.job("theirs", tenant=THEIRS), 20, 22, 24)
        share(h)
        result = h.only("no_preemption_loop")
        assert (column(result, "job"), result.examined) == (["for-ours"], 3)


class TestCounts:
    @pytest.fixture
    def h(self, h):
        twice = h.job("twice", priority="low")
        twice.pod().run(1).preempt(10)
        twice.pod(20).run(20).preempt(30)
        h.job("once", priority="low").pod().run(1).preempt(10)
        h.ran("never", priority="high")
        h.waiting("not-started", tenant="b")
        return h

    def test_churn_names_the_jobs_over_the_limit_only_if_the_statistic_is(self, h):
        worst, mean = h.only("preemption_churn", max=1), h.only("preemption_churn", mean=1)
        assert (column(worst, "job"), worst.measured, worst.examined) == (["twice"], 2, 3)
        assert (mean.verdict, mean.measured) == ("pass", 1)

    def test_churn_of_a_phase_is_that_of_the_jobs_that_were_due_in_it(self, h):
        h.fault("node-drain", "n1", 40, 50)
        h.ran("afterwards", 60)
        result = h.only("preemption_churn", max=0, phase="after")
        assert (result.verdict, result.examined) == ("pass", 1)

    def test_too_few_are_preempted_only_among_jobs_that_ran(self, h):
        results = [h.only("preempted", **each) for each in ({"min": 2}, {"min": 3}, {"min": 1, "tenant": "b"})]
        assert [(each.verdict, each.measured) for each in results] == [("pass", 2), ("fail", 2), ("inconclusive", 0)]
