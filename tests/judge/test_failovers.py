"""A failover runs from when there was something to decide until the first decision."""

import pytest

from stormgpu.spec.workload import NodePool, Taint
from tests.judge.history import GPU, Node, column

SCHEDULER, STANDBY, MANAGER = "kube-scheduler-0", "kube-scheduler-1", "controller-manager-0"


def failovers(h):
    """Of each: when the fault struck, when a decision was needed, and when one was made."""
    return h.sql("SELECT injected_s, needed_s, decided_s FROM failovers")


def kill(h, replica, at, *, decided=None, by=None):
    """It restarts 2 s later."""
    h.fault("controller-kill", replica, at, at + 2)
    if decided:
        h.write(decided, by or replica, "pods")


def confirm_last_fault(h, at):
    steps = h.rows["fault_steps"]
    last = max(index for index, step in enumerate(steps) if step[2] == "confirmed")
    steps[last] = (at, *steps[last][1:])


def fill(h, until):
    """Both nodes are full, and n0 is empty from `until`."""
    h.ran("leaves", 1, until=until, gpus=8)
    h.ran("stays", 1, gpus=8, node="n1")


class TestDecisions:
    def test_housekeeping_and_events_about_no_waiting_pod_are_none(self, h):
        h.ran("waited-before", 1, start=3)
        h.waiting("waits-later", 40, gpus=16)
        h.job("x", 11).pod().run(20)
        kill(h, SCHEDULER, 10, decided=20, by=STANDBY)
        h.write(14, STANDBY, "events")
        h.rows["writes"].append(
            (15, 15, "kube-scheduler", STANDBY, "create", "pods/binding", "kube-system", "dns", 201)
        )
        assert failovers(h) == [(10, 11, 20)]

    def test_only_the_scheduler_decides_by_saying_that_a_pod_does_not_fit(self, h):
        h.job("too-big", 11, gpus=16).pod().unschedulable(13)
        h.job("too-big-too", 11, gpus=16).pod().unschedulable(20)
        kill(h, SCHEDULER, 10)
        h.write(14, STANDBY, "configmaps")
        h.write(20, STANDBY, "events")
        kill(h, MANAGER, 40, decided=50)
        h.job("x", 41).pod(50).run(50)
        h.write(45, MANAGER, "events")
        assert failovers(h) == [(10, 11, 20), (40, 41, 50)]

    def test_one_made_after_the_run_is_none(self, h):
        h.job("x", 11).pod()
        kill(h, SCHEDULER, 10, decided=101)
        assert failovers(h) == [(10, 11, None)]

    def test_a_standby_may_make_one_at_once_but_the_api_must_first_be_seen_to_be_down(self, h):
        h.job("x", 11).pod().run(13)
        h.fault("partition", SCHEDULER, 10, 20)
        confirm_last_fault(h, 15)
        h.write(13, STANDBY)
        h.job("y", 41).pod(50).run(50)
        h.fault("controller-pause", "etcd-0", 40, 48)
        confirm_last_fault(h, 42)
        h.write(40.5, STANDBY)
        h.write(50, STANDBY)
        assert failovers(h) == [(10, 11, 13), (40, 41, 50)]


def test_a_fault_that_missed_or_stopped_no_controller_has_no_failover(h):
    h.job("x", 5).pod()
    h.missed_fault("controller-pause", SCHEDULER, 10, 12)
    h.fault("latency", SCHEDULER, 20, 22)
    h.fault("watch-delay", SCHEDULER, 30, 32, resource="nodes")
    h.fault("node-drain", "n1", 40, 42)
    h.fault("quota-change", "a", 50, 52)
    kill(h, SCHEDULER, 60)
    assert failovers(h) == [(60, 60, None)]


def test_only_the_failovers_beyond_a_limit_that_was_broken_are_named(h):
    for at, decided in [(10, 13), (30, 42)]:
        h.job(f"x{at}", at).pod().run(decided)
        kill(h, SCHEDULER, at, decided=decided)
    assert column(h.only("failover_time", max=10), "injected_s", "failover_s") == [(30, 12)]
    assert h.only("failover_time", mean=10).verdict == "pass"


class TestTheSchedulersWork:
    def test_a_pod_that_is_placed_for_no_reason_that_we_saw_waited_for_no_failover(self, h):
        hog = h.ran("hog", 1, gpus=0, cpu_milli=96_000)
        h.ran("other-hog", 1, gpus=0, cpu_milli=96_000, node="n1")
        h.ran("x", 2, start=60, gpus=0, cpu_milli=1000)
        hog.pods[0].exit(60)
        kill(h, SCHEDULER, 10, decided=60)
        assert failovers(h) == [(10, 60, 60)]

    def test_a_job_with_no_pod_is_none_even_when_there_is_room_for_it(self, h):
        fill(h, until=20)
        h.job("no-pod", 2)
        kill(h, SCHEDULER, 10)
        assert failovers(h) == []

    def test_room_beside_a_pod_that_runs_on_is_work(self, h):
        h.ran("leaves", 1, until=20, gpus=4)
        h.ran("stays-beside", 1, gpus=4)
        h.ran("stays", 1, gpus=8, node="n1")
        h.waiting("x", 2, gpus=4)
        kill(h, SCHEDULER, 10)
        kill(h, MANAGER, 30)
        assert failovers(h) == [(10, 20, None)]

    def test_room_on_a_node_that_is_closed_is_none(self, h):
        h.nodes["n0"].patch(15, spec={"unschedulable": True})
        h.nodes["n1"].patch(15, status={"conditions": [{"type": "Ready", "status": "False"}]})
        h.ran("cordoned", 1, until=20, gpus=8)
        h.ran("not-ready", 1, until=20, gpus=8, node="n1")
        Node(h, "full", 8)
        h.ran("stays", 1, gpus=8, node="full")
        h.waiting("x", 2)
        kill(h, SCHEDULER, 10)
        assert failovers(h) == []

    def test_room_on_a_node_that_the_pod_cannot_use_is_none(self, h):
        h.profile["nodes"] = [NodePool(taints=[Taint(key="reserved")])]
        fill(h, until=None)
        Node(h, "reserved", 8, at=20).patch(20, spec={"taints": [{"key": "reserved", "effect": "NoSchedule"}]})
        Node(h, "other-model", 8, model="A100", at=20)
        h.waiting("x", 2, models=["H100"])
        kill(h, SCHEDULER, 10)
        assert failovers(h) == []

    def test_room_behind_a_taint_of_its_pool_is_work_for_a_pod_that_tolerates_it(self, h):
        h.profile["nodes"] = [NodePool(taints=[Taint(key="reserved")])]
        fill(h, until=None)
        Node(h, "reserved", 8, at=20).patch(20, spec={"taints": [{"key": "reserved", "effect": "NoSchedule"}]})
        h.waiting("x", 2, spec={"tolerations": [{"key": "reserved", "operator": "Exists"}]})
        kill(h, SCHEDULER, 10)
        assert failovers(h) == [(10, 20, None)]

    def test_room_that_was_taken_or_found_unfit_before_the_fault_is_none(self, h):
        h.ran("leaves", 1, until=4, gpus=8)
        h.ran("takes-its-place", 2, start=5, gpus=8)
        h.ran("leaves-half-a-node", 1, gpus=4, node="n1")
        h.waiting("x", 2, gpus=4, models=["A100"])
        kill(h, SCHEDULER, 10)
        assert failovers(h) == []

    @pytest.mark.parametrize("change", ["joins", "returns"])
    def test_a_node_that_becomes_usable_is_room(self, h, change):
        fill(h, until=None)
        if change == "joins":
            Node(h, "n2", 8, at=20)
        else:
            Node(h, "n2", 8).down(1).up(20)
        h.ran("x", 2, start=50, node="n2")
        kill(h, SCHEDULER, 10, decided=50)
        assert failovers(h) == [(10, 20, 50)]


class TestTheJobControllersWork:
    def test_it_makes_a_jobs_pods_and_says_how_the_job_ended(self, h):
        kill(h, MANAGER, 10, decided=15)
        h.job("new", 11).pod(15).run(15)
        kill(h, MANAGER, 30, decided=36)
        h.job("succeeds", 1).complete(36).pod().run(1).exit(32)
        kill(h, MANAGER, 50, decided=57)
        h.job("fails", 1, fails=True).fail(57).pod().run(1).exit(53, 1)
        assert failovers(h) == [(10, 11, 15), (30, 32, 36), (50, 53, 57)]

    def test_bare_pods_and_jobs_that_are_not_over_or_not_there_are_none(self, h):
        kill(h, MANAGER, 10)
        h.ran("bare", 11, until=20, kind="Pod")
        h.ran("half-done", 1, pods=2).pods[0].exit(20)
        h.job("unsent", 11, sent=False)
        assert failovers(h) == []

    def test_a_full_quota_holds_back_only_its_own_tenants_pods_that_do_not_fit_in_it(self, h):
        h.quota(8)
        h.ran("running", 1, gpus=6)
        h.quota(8, used=6, at=1)
        h.job("held", 2, gpus=4)
        kill(h, MANAGER, 10, decided=16)
        h.job("smaller", 13, gpus=1).pod(16).run(16)
        kill(h, MANAGER, 30, decided=36)
        h.job("of-another-tenant", 33, gpus=4, tenant="b").pod(36).run(36, "n1")
        assert failovers(h) == [(10, 13, 16), (30, 33, 36)]

    def test_a_quota_that_fills_up_later_did_not_hold_a_job_back(self, h):
        h.quota(4)
        kill(h, MANAGER, 10, decided=16)
        h.job("x", 13, gpus=4).pod(16).run(16)
        h.quota(4, used=4, at=16)
        h.job("held", 20, gpus=4)
        kill(h, MANAGER, 30)
        assert failovers(h) == [(10, 13, 16)]


class TestAnOutageOfTheApi:
    def test_a_job_that_never_got_an_answer_still_waits(self, h):
        h.fault("controller-kill", "apiserver-0", 10)
        h.job("x", 12, sent=False).request(12, "unknown", None)
        assert failovers(h) == [(10, 12, None)]

    def test_a_job_that_is_refused_or_not_yet_due_needs_no_decision(self, h):
        kill(h, "apiserver-0", 10)
        h.job("invalid", 15, sent=False).request(15, "refused", 422)
        h.job("after-the-end", 120, sent=False)
        assert failovers(h) == []


class TestKueue:
    def test_a_job_that_its_webhook_turns_away_waits_unlike_one_that_is_invalid_or_unsent(self, k):
        k.queue("a", 8)
        k.job("invalid", 3, sent=False).request(3, "refused", 422)
        k.job("unsent", 4, sent=False)
        k.fault("controller-kill", "kueue-0", 10)
        k.job("x", 15, sent=False).request(15, "refused", 500)
        assert failovers(k) == [(10, 15, None)]

    def test_a_job_that_is_sent_as_the_run_ends_needs_no_decision(self, k):
        k.queue("a", 8)
        kill(k, "kueue-0", 10)
        k.job("x", 100.2)
        assert failovers(k) == []

    def test_it_has_to_finish_the_workload_of_a_job_that_has_ended(self, k):
        k.queue("a", 8)
        job = k.job("x", 1).start(1)
        kill(k, "kueue-0", 10, decided=18)
        job.pods[0].exit(12)
        job.complete(13).workload.finish(18)
        assert failovers(k) == [(10, 13, 18)]

    def test_the_job_controller_is_needed_from_admission_on(self, k):
        k.queue("a", 8)
        kill(k, MANAGER, 10, decided=20)
        job = k.job("x", 11)
        job.workload.reserve(14).admit(14)
        job.pod(20).run(20)
        assert failovers(k) == [(10, 14, 20)]

    def test_a_job_needs_its_workload_after_an_outage_of_the_api_though_its_queue_is_full(self, k):
        full = [{"name": "gpu", "resources": [{"name": GPU, "total": "8"}]}]
        k.queue("a", 8, borrow=0).patch(1, status={"flavorsReservation": full})
        k.job("running", 1, gpus=8).start(1)
        kill(k, "apiserver-0", 10, decided=19, by="kueue-0")
        k.job("x", 11, sent=False).request(11, "refused", None).request(19).appear(19)
        assert failovers(k) == [(10, 11, 19)]

    def test_a_job_that_bypasses_it_is_not_its_to_decide(self, k):
        k.queue("a", 8)
        kill(k, "apiserver-0", 10)
        k.job("x", 11, kind="Pod", bypass="queue", sent=False).request(11, "refused", None).request(19).pod(19).run(19)
        assert failovers(k) == []


class TestVolcano:
    def test_its_scheduler_has_to_let_a_job_in_but_sees_a_bare_pod_only_once_it_is_there(self, v):
        kill(v, "volcano-scheduler-0", 10, decided=20)
        v.job("gang", 11).enqueue(20).pod(20).run(20)
        kill(v, "volcano-scheduler-0", 30, decided=40)
        v.job("bare", 31, kind="Pod", sent=False).request(31, "refused", 429).request(35).pod(35).run(40)
        assert failovers(v) == [(10, 11, 20), (30, 35, 40)]

    def test_room_for_one_pod_of_a_gang_is_nothing_to_decide(self, v):
        v.job("leaves", 1, gpus=8).enqueue().complete(20).pod().run(1).exit(20)
        v.job("stays", 1, gpus=8).enqueue().pod().run(1, "n1")
        gang = v.job("gang", 2, gpus=8, pods=2).enqueue()
        gang.pod().unschedulable(2)
        gang.pod().unschedulable(2)
        kill(v, "volcano-scheduler-0", 10)
        assert failovers(v) == []
