"""What counts as an eviction, and whether each is seen through."""

from tests.judge.history import Node, Pod, Thing, asking
from tests.judge.queues import Workload
from tests.judge.victims import OURS, SATURATED, THEIRS, findings, oust, share, take

RESERVED = "its quota was still reserved"
NODE_DOWN = "excused: the node of its pod was down"
TOO_SOON = "unjudged: it was overdue, but not for long enough to tell"


def said(h):
    return findings(h.only("eviction_completes"))


def stayed(*names):
    return {name: f"pod {name}-0 was still there" for name in names}


def linger(k, name, at=10, until=None, node="n0"):
    """Its quota is released at once, and its pod is due to go a second later."""
    job = k.job(name, grace_s=1).start(1, node)
    job.workload.evict(at).release(at)
    if until:
        job.pods[0].exit(until, 143)
    return job


class TestWhatIsAnEviction:
    def test_a_pods_preemptor_is_the_one_that_its_event_of_preemption_names(self, h):
        high = h.job("high", 9, priority="high").pod()
        named = h.job("named").pod().run(1)
        about = {"involvedObject": {"uid": named.uid}, "related": {"uid": h.job("bystander").pod().uid}}
        Thing(h, 1, "Event", "storm-a", "scheduled", reason="Scheduled", **about)
        take(named, 10, high)
        h.job("unnamed").pod().run(1).preempt(20)
        assert h.sql("SELECT job, preemptor FROM preemptions") == [("named", "high"), ("unnamed", None)]

    def test_pods_of_a_job_are_one_preemption_only_if_they_were_there_together_and_go_together(self, h):
        for name, made, taken in (("at-once", 0, 11), ("one-by-one", 0, 20), ("replacement", 10.5, 11)):
            job = h.job(name, pods=2)
            job.pod().run(1).preempt(10)
            job.pod(made).run(made).preempt(taken)
        assert dict(h.sql("SELECT job, preemptions FROM jobs")) == {"at-once": 1, "one-by-one": 2, "replacement": 2}

    def test_volcano_claims_the_right_that_its_event_names_and_only_for_its_own_pods(self, v):
        for why in ("preempt", "reclaim"):
            v.evict(v.job(why).enqueue().pod().run(1), 10, why)
        labels = v.job("of-kube-scheduler", kind="Pod").labels
        spec = asking(1) | {"schedulerName": "default-scheduler"}
        Pod(v, 0, "storm-a", "of-kube-scheduler", 1, labels, spec).run(1).preempt(10)
        assert v.sql("SELECT job, grounds FROM evictions ORDER BY job") == [
            ("of-kube-scheduler", "priority"),
            ("preempt", "priority in queue"),
            ("reclaim", "borrowing"),
        ]

    def test_kueue_evicts_for_many_reasons_and_only_one_is_preemption(self, k):
        oust(k.job("preempted").start(1), 10, k.job("high", 9), "InCohortReclamation")
        k.job("timed-out").start(1).workload.evict(20, "PodsReadyTimeout")
        assert k.sql("SELECT job, preemption, preemptor, reason FROM evictions ORDER BY t_s") == [
            ("preempted", True, "high", "InCohortReclamation"),
            ("timed-out", False, None, "PodsReadyTimeout"),
        ]


class TestWhatIsOwed:
    def test_a_job_that_is_granted_room_again_owes_nothing_more(self, k):
        linger(k, "back-later", until=11).start(50)
        linger(k, "back-at-once").workload.reserve(15)
        linger(k, "back-too-late").workload.reserve(50)
        linger(k, "never-back")
        assert said(k) == stayed("back-too-late", "never-back")

    def test_of_a_gang_only_the_pod_that_was_taken_must_go(self, h):
        h.ran("gone", pods=2).pods[0].preempt(10)
        h.ran("stuck", pods=2).pods[0].disrupt(10, "PreemptionByScheduler").delete(10)
        assert said(h) == stayed("stuck")

    def test_an_eviction_that_is_taken_back_is_excused_only_if_the_preemptor_gets_in_after_it(self, k):
        for name, since in (("gets-in", 12), ("had-been-in", 2)):
            high = k.job(f"for-{name}", priority="high")
            high.workload.reserve(since).evict(since + 1).release(since + 1)
            k.job(name).workload.reserve(1).preempt(10, high).reserve(11)
        excuse = "excused: the eviction was taken back, and the preemptor got in anyway"
        assert said(k) == {"gets-in": excuse, "had-been-in": RESERVED}

    def test_on_a_users_cluster_their_evictions_are_not_examined(self, h):
        for name, tenant in (("ours", OURS), ("theirs", THEIRS)):
            h.ran(name, tenant=tenant).pods[0].disrupt(10, "PreemptionByScheduler").delete(10)
        share(h)
        result = h.only("eviction_completes")
        assert (findings(result), result.examined) == (stayed("ours"), 1)


class TestWhenItIsLate:
    def test_what_is_left_at_the_end_fails_only_once_it_is_well_overdue(self, k):
        for name, at in (("well-overdue", 85), ("overdue", 92), ("just-due", 98)):
            linger(k, name, at)
        assert said(k) == stayed("well-overdue") | {"overdue": TOO_SOON}

    def test_a_pod_has_its_time_again_from_when_its_node_is_back(self, k):
        for name, back, until in (
            ("gone-soon-after", 40, 49),
            ("gone-long-after", 40, 51),
            ("long-back", 40, None),
            ("lately-back", 95, None),
            ("just-back", 99, None),
        ):
            Node(k, name, 8).down(5).up(back)
            linger(k, name, until=until, node=name)
        excused = dict.fromkeys(["gone-soon-after", "just-back"], NODE_DOWN)
        assert said(k) == stayed("gone-long-after", "long-back") | excused | {"lately-back": TOO_SOON}

    def test_a_dead_node_holds_up_the_quota_of_a_bare_pod_but_not_of_a_job(self, k):
        k.nodes["n1"].down(5)
        for name, node in (("bare", "n1"), ("bare-on-a-live-node", "n0")):
            bare = k.job(name, kind="Pod", grace_s=1)
            bare.workload = Workload(bare, 0)
            bare.start(1, node).workload.evict(10)
            bare.pods[0].exit(11, 143)
        job = k.job("job", grace_s=1).start(1, "n1")
        job.workload.evict(10)
        job.pods[0].exit(11, 143)
        assert said(k) == {"bare": NODE_DOWN, "bare-on-a-live-node": RESERVED, "job": RESERVED}

    def test_an_outage_excuses_an_eviction_that_ends_after_it_and_leaves_in_doubt_one_that_has_not(self, k):
        k.fault("controller-kill", "kueue-0", 15, 90)
        linger(k, "ended", until=95)
        linger(k, "unfinished")
        assert said(k) == {"ended": "excused: a fault kept the scheduler from its work", "unfinished": TOO_SOON}

    def test_a_saturated_machine_may_be_why(self, k):
        k.manifest["cpu_busy"] = 0.99
        linger(k, "late", until=50)
        assert said(k) == {"late": SATURATED}
