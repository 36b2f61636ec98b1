"""Which jobs, and which times, a threshold is about."""

import pytest

from stormgpu.rundir.manifest import Recorded, Source, UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import Job, Pod, column
from tests.judge.serving import Served


@pytest.fixture
def shared(h, monkeypatch):
    """A run on a user's cluster. The stories' namespaces stand for those that have the run's prefix."""
    monkeypatch.setattr("stormgpu.judge.database.prefix_of", lambda run_id: "storm")
    h.manifest["cluster"] = UsersCluster(site=Site(context="c"), server="", identity="")
    return h


@pytest.fixture
def window(shared):
    """A recording that has let go of all before second 20."""
    shared.manifest |= {"recording": Recorded(schedulers=["kube"]), "sources": {"run": Source(from_s=20)}}
    return shared


def theirs(h, at, name, gpus=1, namespace="team"):
    return Pod(h, at, namespace, name, gpus, {})


class TestSelectedJobs:
    def test_other_peoples_jobs_are_not_among_them(self, shared):
        shared.ran("ours")
        theirs(shared, 1, "theirs").run(1)
        assert shared.sql("SELECT job FROM selected_jobs") == [("ours",)]

    def test_a_services_replicas_are_not_among_them(self, h):
        h.ran("job")
        Served(h)
        h.fault("partition", "n1", 10, 20)
        assert h.sql("SELECT job FROM selected_jobs") == [("job",)]

    def test_in_a_recording_they_want_gpus_and_had_not_ended_before_it_began(self, window):
        theirs(window, 1, "over").run(1).exit(10)
        theirs(window, 1, "ends").run(1).exit(30)
        theirs(window, 30, "goes-on").run(30)
        theirs(window, 30, "web", gpus=0).run(30)
        assert window.sql("SELECT job FROM selected_jobs ORDER BY job") == [("team/ends",), ("team/goes-on",)]


class TestStoppedJobs:
    def test_a_wait_that_an_operator_ended_is_excused_and_one_that_another_ended_is_a_lower_bound(self, h):
        for name, load in (("stopped", "a"), ("vanished", "b"), ("vanished-too", "b")):
            job = h.waiting(name, load=load)
            job.object.gone(10)
            job.pods[0].gone(10)
        h.fault("job-stop", "stopped", 10, 10)
        stopped, every = h.only("queue_wait", max=20, load="a"), h.only("queue_wait", max=20)
        assert (stopped.verdict, stopped.measured) == ("pass", 10)
        assert (every.verdict, every.excused[0].count, every.unjudged[0].count) == ("inconclusive", 1, 2)


class TestThroughput:
    def test_a_refused_job_never_starts_and_an_unsent_one_was_never_offered(self, h):
        h.ran("x", start=2)
        h.job("unsent", sent=False)
        h.job("refused", sent=False, kind="Pod", tenant="b").request(0, "refused", 403, "exceeded quota")
        assert [h.only("throughput", min=1, **each).measured for each in ({"tenant": "a"}, {})] == [0.5, 0.01]

    def test_what_ran_before_a_recording_began_did_not_start_in_it(self, window):
        theirs(window, 1, "earlier").run(2)
        theirs(window, 30, "later").run(34)
        assert column(window.only("throughput", min=1), "started", "seconds") == [(1, 4)]


class TestGpuAllocation:
    def test_it_is_of_the_time_selected_and_a_dip_may_be_made_up_for(self, h):
        h.fault("partition", "kube-scheduler-0", 0, 20)
        h.ran("first", gpus=8)
        h.ran("second", start=20, gpus=8, node="n1")
        h.waiting("third", gpus=8)
        results = [h.only("gpu_allocation", min=0.9, **each) for each in ({"phase": "during"}, {"phase": "after"}, {})]
        assert [(each.verdict, each.measured) for each in results] == [("fail", 0.5), ("pass", 1), ("pass", 0.9)]

    def test_with_no_node_to_use_there_is_nothing_to_examine(self, h):
        for node in h.nodes.values():
            node.down(5)
        h.waiting("x", 10)
        result = h.only("gpu_allocation", min=0.5)
        assert (result.verdict, result.examined) == ("inconclusive", 0)


class TestWaitRatio:
    def test_the_baseline_has_the_same_priority(self, h):
        h.ran("beside", start=8, priority="high", load="beside")
        h.ran("quiet", start=2, priority="high", load="quiet")
        h.ran("humble", start=4, priority="low", load="quiet")
        assert h.only("wait_ratio", max=1, load="beside", priority="high", baseline_load="quiet").measured == 4

    def test_a_baseline_of_a_phase_has_only_our_waits_that_began_in_it(self, shared):
        shared.fault("partition", "kube-scheduler-0", 30, 40)
        shared.ran("before", start=25)
        shared.ran("during", 32, start=42)
        shared.ran("after", 50, start=52)
        theirs(shared, 50, "slow").run(90)
        assert shared.only("wait_ratio", max=4, phase="during", baseline_phase="after").measured == 5

    def test_a_fault_does_not_lengthen_the_baseline_that_it_is_held_against(self, h):
        h.fault("controller-kill", "kube-scheduler-0", 10, 30)
        h.ran("calm", start=2)
        h.ran("overtaken", 9, start=31)
        h.ran("during", 11, start=31)
        h.ran("after", 40, start=50)
        result = h.only("wait_ratio", max=4, phase="during", baseline_phase="before")
        assert (result.verdict, result.measured) == ("fail", 10)

    def test_a_baseline_of_no_calm_phase_keeps_a_wait_that_a_fault_ran_into(self, h):
        h.fault("node-drain", "n1", 10, 30)
        h.ran("quiet", 9, start=13, load="quiet")
        h.ran("beside", 9, start=17)
        assert h.only("wait_ratio", max=2, load="work", baseline_load="quiet").measured == 2

    @pytest.mark.parametrize(("due", "expected"), [(40, ("pass", 1)), (20, ("fail", 3))])
    def test_a_wait_that_ran_into_a_fault_counts_only_if_it_was_already_too_long(self, h, due, expected):
        h.fault("controller-kill", "kube-scheduler-0", 50, 70)
        h.ran("quiet", start=10, load="quiet")
        h.ran("calm", start=10)
        h.ran("overtaken", due, start=71)
        result = h.only("wait_ratio", max=2, phase="before", load="work", baseline_load="quiet")
        assert (result.verdict, result.measured) == expected

    def test_a_job_that_an_operator_stopped_waited_only_until_then(self, h):
        for load, at in {"quiet": 2, "work": 6}.items():
            job = h.job(load, load=load)
            h.fault("job-stop", load, at, at)
            job.object.gone(at)
        result = h.only("wait_ratio", max=4, load="work", baseline_load="quiet")
        assert (result.verdict, result.measured) == ("pass", 3)

    def test_a_mean_within_the_limit_allows_one_long_wait(self, h):
        h.ran("quiet", start=2, load="quiet")
        h.ran("quick", start=2)
        h.ran("slow", start=10)
        result = h.only("wait_ratio", mean=3, load="work", baseline_load="quiet")
        assert (result.verdict, result.measured) == ("pass", 3)

    def test_it_says_whether_the_selected_jobs_or_the_baseline_never_started(self, h):
        h.ran("quiet", start=2, load="quiet")
        h.waiting("stuck", 99, load="stuck")
        h.ran("started", start=2)
        h.waiting("waiting", 98)
        bound, stuck = (h.only("wait_ratio", max=4, load="work", baseline_load=load) for load in ("quiet", "stuck"))
        assert bound.reason == "1 could not be judged: it had not started, so the value is only a lower bound"
        assert (stuck.reason, stuck.measured) == ("jobs of the baseline never started", None)


def test_jobs_that_were_never_accepted_are_no_demand(h):
    h.ran("accepted", gpus=4)
    h.job("unsent", gpus=8, sent=False)
    h.job("refused", gpus=8, sent=False).request(0, "refused", 403)
    result = h.only("demand", min=1)
    assert (result.measured, result.examined) == (0.25, 1)


def test_a_pod_that_was_told_to_stop_before_it_was_seen_bound_holds_nothing(h):
    h.ran("x", gpus=2)
    h.gap("Pod", 10, 20)
    h.job("leaving", 5, gpus=4).pod().run(12).delete(15)
    result = h.only("gpus_held", max=2)
    assert (result.verdict, result.examined) == ("pass", 1)


class TestUsageAddsUp:
    def test_a_tenant_whose_quota_others_share_is_excused(self, shared):
        for tenant, used in (("right", 2), ("wrong", 3), ("sharing", 4)):
            shared.quota(8, used=used, tenant=tenant)
            shared.ran(tenant, gpus=2, tenant=tenant)
        theirs(shared, 0, "guest", gpus=2, namespace="storm-sharing").run(0)
        every, one = shared.only("usage_adds_up", max=0.1), shared.only("usage_adds_up", max=0.1, tenant="right")
        assert (column(every, "tenant", "error"), every.excused[0].count) == ([("wrong", 0.5)], 1)
        assert (one.verdict, one.excused) == ("pass", [])

    def test_a_queue_does_not_answer_for_a_tenant_that_bypasses_it(self, k):
        k.queue("a", 8)
        k.job_type = Job
        k.ran("outsider", bypass="queue")
        assert k.only("usage_adds_up", max=0.1).examined == 0
