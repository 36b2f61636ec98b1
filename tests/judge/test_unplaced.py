"""When jobs wanted GPUs and had not got them, which nodes they could have used, and who held GPUs meanwhile."""

from tests.judge.history import Job, Node, Pod, Thing, column
from tests.judge.queues import Workload

STRETCHES = "SELECT job, gpus, from_s, to_s, has_pod FROM unplaced ORDER BY job, from_s"


def test_a_pod_is_unplaced_from_when_it_is_turned_away_or_has_long_had_no_answer(h):
    h.ran("turned-away", 10, start=70, gpus=2)
    h.job("unanswered", 10).pod().run(20)
    h.job("prompt", 10).pod().run(11)
    h.waiting("no-gpus", 10, gpus=0)
    assert h.sql(STRETCHES) == [("turned-away", 2, 10, 70, True), ("unanswered", 1, 12, 20, True)]


def test_a_planned_job_is_unplaced_while_it_is_owed_its_first_pods(h):
    h.profile["manifests"] = [{"kind": "Job"}]
    h.job("no-pod", 10)
    h.job("suspended", 10).object.patch(30, spec={"suspend": True})
    h.job("half-and-preempted", 10, pods=2).pod().run(10).preempt(40)
    h.job("bare", 10, kind="Pod").pod(20).run(20)
    Thing(h, 10, "Job", "team", "unplanned", spec={"parallelism": 1, "template": {"spec": h.ran("like").spec()}})
    assert h.sql(STRETCHES) == [
        ("half-and-preempted", 1, 12, 40, False),
        ("no-pod", 1, 12, 100, False),
        ("suspended", 1, 12, 30, False),
    ]


def test_a_job_is_not_unplaced_while_its_own_quota_is_full(h):
    for at, used in [(0, 0), (10, 8), (20, 0), (30, 8), (40, 0), (50, 8), (70, 0)]:
        h.quota(8, used, at)
    h.job("throughout")
    h.job("between", 21).pod(28).run(28)
    assert [(job, from_s, to_s) for job, _, from_s, to_s, _ in h.sql(STRETCHES)] == [
        ("between", 23, 28),
        *(("throughout", *stretch) for stretch in [(2, 10), (20, 30), (40, 50), (70, 100)]),
    ]


def test_on_kueue_a_planned_job_is_unplaced_until_it_has_a_workload_and_while_that_is_in_line(k):
    k.profile["manifests"] = [{"kind": "Job"}]
    k.queue("a", 8)
    k.job("in-line", 5, pods=2).start(20)
    late = Job.appear(k.job("queued-late", 10, sent=False).request(10), 10)
    late.workload = Workload(late, 30)
    late.start(30)
    theirs = Thing(k, 10, "Job", "team", "theirs", spec={"parallelism": 1, "template": {"spec": late.spec()}})
    owner = {"ownerReferences": [{"kind": "Job", "name": "theirs", "uid": theirs.uid}]}
    Thing(k, 99, "Workload", "team", "job-theirs", metadata=owner)
    assert k.sql(STRETCHES) == [("in-line", 2, 7, 20, False), ("queued-late", 1, 12, 30, False)]


def test_on_volcano_a_job_is_unplaced_until_it_is_enqueued(v):
    v.job("x", 5).enqueue(20).pod(20).run(20)
    assert v.sql(STRETCHES) == [("x", 1, 7, 20, False)]


def test_a_job_reaches_the_nodes_that_are_large_enough_and_that_it_allows(h):
    Node(h, "t4", 2, model="T4")
    h.nodes["n0"].down(50)
    h.nodes["n1"].patch(0, spec={"taints": [{"key": "team", "effect": "NoSchedule"}]})
    h.waiting("small")
    h.waiting("large", gpus=4)
    h.waiting("choosy", models=["T4"])
    h.waiting("tolerant", gpus=4, spec={"tolerations": [{"key": "team", "operator": "Exists"}]})
    h.job("never-seen", gpus=4, sent=False).request(0)
    assert dict(
        h.sql("SELECT job, list(node ORDER BY node) FROM unplaced JOIN reaches USING (reach) GROUP BY job")
    ) == {
        "small": ["n0", "t4"],
        "large": ["n0"],
        "choosy": ["t4"],
        "tolerant": ["n0", "n1"],
        "never-seen": ["n0", "n1"],
    }


def test_a_tenant_holds_the_gpus_of_its_pods_that_are_bound(h):
    h.ran("x", 5, start=10, until=30, gpus=2)
    h.ran("no-gpus", 15, gpus=0)
    h.waiting("unbound", 15).pods[0].gone(20)
    Pod(h, 40, "team", "theirs", 3, {}).run(40)
    assert h.sql("FROM allocation ORDER BY from_s") == [
        ("a", 10, 30, 1, 2),
        ("a", 30, 100, 0, 0),
        ("(others)", 40, 100, 1, 3),
    ]


class TestStarvation:
    def test_it_counts_the_jobs_that_started_during_a_wait(self, h):
        h.ran("from-the-first", 1, start=40)
        h.ran("later", 15, start=50)
        for at in (10, 20, 30, 60):
            h.ran(f"at-{at}", at)
        rows = column(h.only("starvation", max=30), "job", "wait_s", "started_meanwhile")
        assert rows == [("from-the-first", 39, 3), ("later", 35, 3)]

    def test_it_fails_where_no_job_ever_started(self, h):
        h.waiting("x", 10)
        assert column(h.only("starvation", max=30), "job", "wait_s", "started_meanwhile") == [("x", 90, 0)]

    def test_a_job_that_ran_and_then_failed_for_good_waits_no_longer(self, h):
        h.ran("x").fail(15).pods[0].exit(10, 1)
        result = h.only("starvation", max=30)
        assert (result.verdict, result.measured) == ("pass", 5)
