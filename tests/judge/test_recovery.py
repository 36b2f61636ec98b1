"""The checks that rest on faults."""

import pytest

from stormgpu.rundir.manifest import Timer
from tests.judge.history import TIMERS, Node, check, column

FAILOVER = check("failover_time", max=10)


def lose_node(h, at=10, until=40):
    """n1 goes silent, and is found out after 6 s."""
    h.fault("node-loss", "n1", at, until)
    h.nodes["n1"].down(at + 6)
    if until:
        h.nodes["n1"].up(until)


def displace(h, name="x", back=27, **plan):
    """A job that runs on n1 from second 2, is evicted at 17, and runs on n0 from `back`."""
    job = h.job(name, 2, **plan)
    job.pod().run(2, "n1").evict(17).exit(40, 137).gone(40)
    replacement = job.pod(27)
    if back:
        replacement.run(back)
    return job


def test_a_lost_node_that_is_handled_well_passes_everything(h):
    lose_node(h)
    displace(h)
    results = h.judge(check("recovery_time", max=17), check("work_lost", max=8))
    assert results.not_passed() == {}
    assert {"faults_landed", "no_leaks", "no_stuck_jobs", "no_bind_to_dead_node"} <= set(results)
    assert "node grace 6 s (stock 50 s)" in results.result.notes[0]


@pytest.mark.parametrize(
    ("limit", "plan", "found"),
    [({"max": 3600}, {}, "fail"), ({"p50": 3600}, {}, "pass"), ({"max": 3600}, {"time_limit_s": 26}, "inconclusive")],
)
def test_a_displaced_job_that_fails_for_good_never_recovers(h, limit, plan, found):
    lose_node(h)
    displace(h, "back")
    displace(h, "lost", None, **plan).fail(28)
    result = h.only("recovery_time", **limit)
    assert (result.verdict, column(result, "job", "failed_s")) == (found, [("lost", 28)] * (found == "fail"))


def test_the_only_scheduler_killed_for_ever_fails_recovery(h):
    h.ran("before", 1, until=2)
    h.write(1, "kube-scheduler-0")
    h.fault("controller-kill", "kube-scheduler-0", 10)
    h.job("after", 11).pod()
    h.write(101, "kube-scheduler-0")
    results = h.judge(FAILOVER, check("recovery_time", max=10))
    assert results.not_passed() == dict.fromkeys(["no_stuck_jobs", "failover_time", "recovery_time"], "fail")
    assert column(results["failover_time"], "needed_s", "decided_s", "failover_s") == [(11, None, 89)]
    assert column(results["no_stuck_jobs"], "job", "problem") == [("after", "its pod fits on n0")]


class TestFailoverTime:
    def test_it_runs_from_the_fault_to_the_first_decision_of_another_replica(self, h):
        h.job("x", 9).pod().run(15)
        h.fault("partition", "kube-scheduler-0", 10, 30)
        h.write(11, "kube-scheduler-0")
        h.write(12, "kube-scheduler-1", "leases")
        h.write(13, "kube-scheduler-1", status=409)
        h.write(14, "controller-manager-0", "pods")
        h.write(15, "kube-scheduler-1")
        results = h.judge(
            check("failover_time", max=5), check("failover_time", max=4), check("failover_time", max=5, fault="latency")
        )
        assert results.of("failover_time") == [("pass", 5), ("fail", 5), ("inconclusive", None)]
        assert column(results["failover_time-2"], "fault", "decided_s") == [("partition-1", 15)]

    def test_idle_time_does_not_count_even_if_the_old_leaders_last_binding_is_heard_late(self, h):
        h.job("last", 9.9).pod().run(10.01)
        h.write(9.99, "kube-scheduler-0")
        h.fault("controller-kill", "kube-scheduler-0", 10, 12)
        h.job("next", 60).pod().run(61)
        h.write(61, "kube-scheduler-1")
        assert h.judge(FAILOVER).of("failover_time") == [("pass", 1)]

    def test_with_nothing_to_decide_it_says_nothing(self, h):
        h.ran("x", 1, gpus=7)
        h.ran("small", 1, until=20)
        h.ran("y", 1, gpus=8, node="n1")
        h.waiting("too-big-for-what-is-freed", 2, gpus=8)
        h.fault("controller-kill", "etcd-0", 10, 12)
        assert h.judge(FAILOVER).of("failover_time") == [("inconclusive", None)]

    @pytest.mark.parametrize(("freed", "seconds"), [(20, 30), (9.5, 40)])
    def test_room_for_a_waiting_pod_is_something_to_decide(self, h, freed, seconds):
        h.ran("x", 1, until=freed, gpus=8)
        h.ran("y", 1, gpus=8, node="n1")
        h.ran("waits", 2, start=50, gpus=8)
        h.fault("controller-kill", "kube-scheduler-0", 10, 45)
        h.write(50, "kube-scheduler-0")
        assert h.judge(FAILOVER).of("failover_time") == [("fail", seconds)]

    def test_a_lower_bound_does_not_pass(self, h):
        h.fault("controller-kill", "kube-scheduler-0", 10)
        h.job("x", 95).pod()
        assert h.judge(FAILOVER).of("failover_time") == [("inconclusive", 5)]

    def test_an_outage_of_the_api_counts_from_when_a_job_was_due(self, h):
        h.fault("controller-kill", "apiserver-0", 10, 15)
        h.job("x", 11, sent=False).request(11, "refused", None).request(16).appear(16).pod(24).run(25)
        h.write(25, "kube-scheduler-0")
        assert h.judge(FAILOVER).of("failover_time") == [("fail", 14)]

    def test_a_job_just_before_the_controller_managers_death_is_left_undone(self, h):
        h.job("x", 9.9)
        h.fault("controller-kill", "controller-manager-0", 10)
        assert h.judge(FAILOVER).of("failover_time") == [("fail", 90)]

    def test_a_job_that_quota_holds_back_is_nothing_to_decide(self, h):
        h.quota(4)
        h.ran("x", 1, gpus=4)
        h.quota(4, used=4, at=1)
        h.job("held", 2)
        h.job("held-too", 30)
        h.fault("controller-kill", "controller-manager-1", 10, 12)
        h.fault("controller-kill", "etcd-0", 20, 22)
        assert h.judge(FAILOVER).not_passed() == {"failover_time": "inconclusive"}


class TestRecoveryTime:
    def test_it_is_split_into_detection_eviction_and_rescheduling(self, h):
        lose_node(h)
        displace(h)
        displace(h, "slow", back=50, tenant="b")
        limits = [{"max": 39}, {"max": 17, "tenant": "a"}, {"max": 99, "fault": "pod-kill"}]
        results = h.judge(*(check("recovery_time", **each) for each in limits))
        assert results.of("recovery_time") == [("fail", 40), ("pass", 17), ("inconclusive", None)]
        parts = column(results["recovery_time"], "job", "detection_s", "eviction_s", "rescheduling_s")
        assert parts == [("slow", 6, 1, 33)]

    def test_a_job_that_never_comes_back_is_a_lower_bound(self, h):
        lose_node(h)
        displace(h, back=None)
        results = h.judge(check("recovery_time", max=89), check("recovery_time", max=91))
        assert results.of("recovery_time") == [("fail", 90), ("inconclusive", 90)]

    def test_pods_that_kubernetes_leaves_on_a_dead_node_have_not_recovered(self, h):
        lose_node(h, until=None)
        h.ran("running", 2, node="n1")
        h.job("bound", 11).pod().bind(11, "n1")
        assert column(h.judge(check("recovery_time", max=60))["recovery_time"], "job") == ["bound", "running"]

    def test_a_gang_is_back_when_all_of_it_is(self, h):
        lose_node(h)
        gang = displace(h, pods=2)
        gang.pod(2).run(2, "n1").evict(17)
        gang.pod(27).run(35)
        assert h.judge(check("recovery_time", max=25)).of("recovery_time") == [("pass", 25)]

    def test_a_start_heard_together_with_its_end_is_no_recovery(self, h):
        h.job("x").pod().run(10).exit(10, 137)
        h.fault("pod-kill", "x-0", 10, 10)
        assert h.judge(check("recovery_time", max=30)).of("recovery_time") == [("fail", 90)]

    def test_of_overlapping_faults_the_one_that_did_it_is_blamed(self, h):
        h.fault("latency", "n1", 1, 60)
        lose_node(h)
        displace(h)
        results = h.judge(check("recovery_time", max=17), check("work_lost", max=8, fault="node-loss"))
        assert results.of("recovery_time") + results.of("work_lost") == [("pass", 17), ("pass", 8)]

    def test_jobs_that_owe_no_recovery_give_no_evidence(self, h):
        h.fault("partition", "n1", 10, 20)
        h.ran("finished", 2, until=15, node="n1")
        h.ran("unharmed", 2, node="n1")
        h.job("planned", 2, fails=True).fail(13).pod().run(2, "n1").exit(12, 1)
        h.job("preempted", 2).pod().run(2, "n1").preempt(12)
        h.job("bare", 2, kind="Pod").pod().run(2, "n1").evict(17).exit(20, 143)
        assert h.judge(check("recovery_time", max=1)).of("recovery_time") == [("inconclusive", None)]


class TestWorkLost:
    def test_it_is_gpu_seconds_up_to_the_loss(self, h):
        lose_node(h)
        displace(h, gpus=4)
        h.job("never-started", 11).pod().bind(11, "n1").evict(17)
        h.ran("unharmed", 2, tenant="b")
        limits = [{"max": 32}, {"max": 31}, {"max": 0, "tenant": "b"}]
        results = h.judge(*(check("work_lost", **each) for each in limits))
        assert results.of("work_lost") == [("pass", 32), ("fail", 32), ("pass", 0)]
        assert column(results["work_lost-2"], "pod", "lost_gpu_s") == [("x-0", 32)]

    def test_a_fault_on_an_idle_cluster_proves_nothing(self, h):
        h.ran("x", 1, until=2)
        lose_node(h)
        assert h.judge(check("work_lost", max=0))["work_lost"].verdict == "inconclusive"


class TestSingleLeader:
    def test_a_replica_that_acts_without_the_lease_fails(self, h):
        h.lead("kube-scheduler-0", 0, 10)
        h.lead("kube-scheduler-1", 15, 40)
        for at, replica in [
            (5, "kube-scheduler-0"),
            (6, "kube-scheduler-1"),
            (16, "kube-scheduler-1"),
            (30, "kube-scheduler-0"),
        ]:
            h.write(at, replica)
        result = h.judge()["single_leader"]
        assert result.verdict == "fail"
        assert column(result, "replica", "leader", "t_s") == [
            ("kube-scheduler-1", "kube-scheduler-0", 6),
            ("kube-scheduler-0", "kube-scheduler-1", 30),
        ]

    @pytest.mark.parametrize("frozen", ["kube-scheduler-0", "apiserver-0"])
    def test_a_thawed_leader_is_allowed_its_renew_deadline(self, h, frozen):
        h.ran("x")
        h.lead("kube-scheduler-0", 0, 10)
        h.fault("controller-pause", frozen, 10.5, 30)
        h.lead("kube-scheduler-1", 15, 40)
        h.write(33, "kube-scheduler-0")
        h.write(35, "kube-scheduler-0")
        assert column(h.judge()["single_leader"], "t_s") == [35]

    def test_a_followers_events_and_refused_writes_are_harmless(self, h):
        h.ran("x")
        h.lead("kube-scheduler-0", 0, 10)
        h.write(5, "kube-scheduler-0")
        h.write(6, "kube-scheduler-1", "events")
        h.write(7, "kube-scheduler-1", status=409)
        result = h.judge()["single_leader"]
        assert (result.verdict, result.examined) == ("pass", 1)

    def test_two_replicas_that_act_with_no_election_fail(self, h):
        h.lead("kube-scheduler-0", 0, -1)
        h.write(5, "kube-scheduler-0")
        h.write(6, "kube-scheduler-1")
        assert h.judge()["single_leader"].violations == 2

    def test_replicas_whose_writes_were_not_captured_are_no_pass(self, h):
        h.ran("x")
        h.lead("kube-scheduler-0", 0, -1)
        assert h.judge().not_passed() == {"single_leader": "inconclusive"}


class TestNoStuckJobs:
    @pytest.fixture(autouse=True)
    def _a_fault_long_ago(self, h):
        h.fault("controller-kill", "kube-scheduler-0", 5, 7)

    def test_each_way_to_be_stuck(self, h):
        h.quota(8, used=1)
        h.waiting("fits", 10)
        h.job("no-pod", 11)
        h.job("unstarted", 12).pod().bind(12)
        h.waiting("nominated", 13, gpus=8, tenant="b").pods[0].patch(13, status={"nominatedNodeName": "n1"})
        h.job("not-replaced", 14).pod().run(14).exit(15, 137)
        result = h.judge()["no_stuck_jobs"]
        assert result.verdict == "fail"
        assert dict(column(result, "job", "problem")) == {
            "fits": "its pod fits on n0",
            "no-pod": "its pods were not created",
            "unstarted": "its pod was not started by n0",
            "nominated": "its pod fits on n1",
            "not-replaced": "its pods were not created",
        }

    def test_a_backlog_that_the_timeout_cut_off_is_not_stuck(self, h):
        h.manifest["ended"] = "timeout"
        h.job("behind")
        h.job("ahead").pod(95).run(95)
        assert h.judge(check("no_stuck_jobs"))["no_stuck_jobs"].verdict == "inconclusive"

    def test_each_excuse(self, h):
        Node(h, "cordoned", 8).patch(1, spec={"unschedulable": True})
        h.ran("x", gpus=6, cpu_milli=90_000)
        h.ran("y", gpus=8, node="n1")
        h.waiting("too-big", gpus=3)
        h.waiting("no-cpu", cpu_milli=7000)
        h.waiting("no-memory", memory_bytes=1 << 40)
        h.waiting("other-model", models=["A100"])
        h.quota(0, tenant="b")
        h.job("over-quota", tenant="b")
        h.job("backing-off").pod().run(1).exit(95, 137)
        h.job("just-arrived", 99).pod()
        assert h.judge()["no_stuck_jobs"].verdict == "pass"

    def test_room_that_came_too_late_to_tell_is_no_pass(self, h):
        h.ran("x", until=95, gpus=8)
        h.ran("y", gpus=8, node="n1")
        h.waiting("z", 1)
        results = h.judge(check("no_stuck_jobs"), check("no_stuck_jobs", within=4))
        assert [verdict for verdict, _ in results.of("no_stuck_jobs")] == ["inconclusive", "fail"]

    def test_a_run_that_ends_in_mid_fault_does_not_fail(self, h):
        h.fault("controller-kill", "kube-scheduler-0", 50, 200)
        h.job("x", 51).pod()
        assert h.judge()["no_stuck_jobs"].verdict == "inconclusive"

    def test_an_election_on_stock_timers_is_given_its_time(self, h):
        h.manifest["timers"] = TIMERS | {"leader_lease": Timer(15, 15)}
        h.fault("controller-kill", "kube-scheduler-0", 85, 87)
        h.job("x", 86).pod()
        assert h.judge()["no_stuck_jobs"].verdict == "inconclusive"


class TestNoLeaks:
    def test_pods_and_quota_that_outlive_their_work_are_leaks(self, h):
        h.fault("node-drain", "n1", 5, 7)
        h.job("terminating", gpus=2).pod().run(1).evict(10)
        h.job("orphan", gpus=3).fail(20).pod().run(1)
        h.quota(8, used=4, tenant="b")
        result = h.judge()["no_leaks"]
        assert result.verdict == "fail"
        assert column(result, "holder", "gpus") == [
            ("the quota of b", 4),
            ("pod terminating-0", 2),
            ("pod orphan-0", 3),
        ]

    def test_a_leak_is_found_though_no_pod_ever_stopped(self, h):
        h.fault("node-drain", "n1", 5, 7)
        h.quota(8, used=4)
        h.ran("x")
        assert h.judge()["no_leaks"].verdict == "fail"

    def test_a_pod_on_a_dead_node_or_within_its_grace_period_is_none(self, h):
        lose_node(h, until=None)
        h.job("marooned").pod().run(1, "n1").evict(17)
        h.job("graceful").pod().run(1).evict(80)
        h.quota(8, used=2)
        assert h.judge()["no_leaks"].verdict == "pass"

    @pytest.mark.parametrize(("ended", "healed"), [(95, 7), (50, 200)])
    def test_quota_that_has_had_no_time_to_return_is_in_doubt(self, h, ended, healed):
        h.fault("controller-kill", "controller-manager-0", 5, healed)
        h.quota(8, used=1)
        h.job("x", kind="Pod").pod().run(1).exit(ended)
        assert h.judge()["no_leaks"].verdict == "inconclusive"


class TestNoBindToDeadNode:
    def test_only_a_binding_well_inside_the_taint_fails(self, h):
        lose_node(h)
        for name, at in {"undetected": 12, "racing": 18, "wrong": 19, "reviving": 39, "revived": 41}.items():
            h.ran(name, at, node="n1")
        result = h.judge()["no_bind_to_dead_node"]
        assert (result.verdict, result.rows) == (
            "fail",
            [{"node": "n1", "pod": "wrong-0", "tainted_s": 16, "bound_s": 19}],
        )

    def test_a_deleted_node_is_dead(self, h):
        h.fault("node-loss", "n1", 10, 20)
        h.nodes["n1"].gone(20)
        h.ran("x", 30, gpus=0, node="n1")
        assert column(h.judge()["no_bind_to_dead_node"], "pod") == ["x-0"]

    def test_a_ready_node_may_be_used_while_its_tolerated_taint_lingers(self, h):
        h.fault("node-loss", "n1", 10, 30)
        h.nodes["n1"].down(16).up(30, still=["NoExecute"]).taint(35)
        h.ran("x", 20, start=31, node="n1")
        assert h.judge()["no_bind_to_dead_node"].verdict == "pass"

    def test_a_scheduler_that_we_cut_off_is_excused(self, h):
        lose_node(h)
        h.fault("partition", "kube-scheduler-0", 12, 25)
        h.ran("x", 26, node="n1")
        assert h.judge()["no_bind_to_dead_node"].verdict == "pass"

    def test_it_is_left_out_when_no_pod_needed_a_node_while_one_was_dead(self, h):
        h.fault("node-flap", "n1", 10, 30)
        h.nodes["n1"].down(16).up(16).down(16).up(16)
        h.ran("x", 50, node="n1")
        assert "no_bind_to_dead_node" not in h.judge()
