"""Who may go ahead of whom. Each pair of jobs has a queue of its own, named for how the pair differs."""

import math

from tests.judge.history import Node, asking, check, column
from tests.judge.standings import standings

CHECK = "priority_order"
TOLERANT = {"tolerations": [{"key": "spot", "operator": "Exists"}]}


def overtake(v, name, at=50, high=None, low=None):
    """The low job, which has that name, starts while the high one's pod waits. Gives that pod."""
    waiting = v.job(f"{name}-high", tenant=name, **{"due": 10, "priority": "high", **(high or {})}).enqueue().pod()
    job = v.job(name, at, tenant=name, priority="low", **(low or {})).enqueue()
    for _ in range(job.size):
        job.pod().run(at)
    return waiting


def test_a_job_may_pass_a_higher_one_that_needs_more_of_anything(v):
    overtake(v, "same", high={"cpu_milli": 4000}, low={"cpu_milli": 4000})
    overtake(v, "needs-less", low={"gpus": 2, "pods": 2})
    overtake(v, "more-gpus", high={"gpus": 2})
    overtake(v, "more-pods", high={"pods": 2})
    overtake(v, "also-memory", high={"memory_bytes": 1 << 30})
    assert column(v.only(CHECK), "job", "priority", "t_s", "passed", "its_priority") == [
        ("needs-less", "low", 50, "needs-less-high", "high"),
        ("same", "low", 50, "same-high", "high"),
    ]


def test_a_job_may_pass_a_higher_one_that_could_not_have_taken_its_place(v):
    Node(v, "old", 8, "A100")
    on_a_port = {"containers": [asking(1)["containers"][0] | {"ports": [{"hostPort": 80}]}]}
    overtake(v, "fewer-nodes", high={"models": ["A100"]})
    overtake(v, "more-nodes", low={"models": ["H100"]})
    overtake(v, "fewer-tolerations", low={"spec": TOLERANT})
    overtake(v, "more-tolerations", high={"spec": TOLERANT})
    overtake(v, "one-rack", high={"topology": "rack"})
    overtake(v, "host-port", high={"spec": on_a_port})
    assert column(v.only(CHECK), "job") == ["more-nodes", "more-tolerations"]


def test_a_job_may_pass_a_higher_one_that_is_not_long_waiting_for_the_same_room(v):
    overtake(v, "waits")
    overtake(v, "just-come", high={"due": 46})
    overtake(v, "starts-with-it").run(51)
    overtake(v, "starts-later").run(53)
    overtake(v, "withdrawn").delete(40)
    overtake(v, "has-preempted").patch(20, status={"nominatedNodeName": "n1"})
    overtake(v, "gated", high={"spec": {"schedulingGates": [{"name": "data"}]}})
    v.job("in-another-queue", 50, priority="low").enqueue().pod().run(50)
    assert column(v.only(CHECK), "job") == ["starts-later", "waits"]


def test_only_a_contest_between_priorities_is_evidence(v):
    for tenant, priority in (("equals", "high"), ("ranked", "low")):
        v.job(f"{tenant}-waits", tenant=tenant, priority=priority).enqueue().pod()
        v.job(f"{tenant}-starts", 50, tenant=tenant, priority="high").enqueue().pod().run(50)
    v.job("close-second", tenant="close", priority="low").enqueue().pod().run(51)
    v.job("close-first", 50, tenant="close", priority="high").enqueue().pod().run(50)
    result = v.only(CHECK)
    assert (result.verdict, result.examined) == ("pass", 2)


def test_a_fault_excuses_the_order_only_while_it_is_news(v):
    v.fault("partition", "volcano-scheduler-0", 20, 30)
    for name, at in (("before-the-outage", 18), ("after-the-outage", 34), ("long-after", 36)):
        overtake(v, name, at)
    for name, at in (("quota-lowered", 54), ("quota-low", 60), ("quota-restored", 74)):
        v.fault("quota-change", name, 50, 70)
        overtake(v, name, at)
    overtake(v, "quota-of-others", 54)
    assert standings(v.only(CHECK)) == {
        "before-the-outage": "fail",
        "after-the-outage": "excused",
        "long-after": "fail",
        "quota-lowered": "excused",
        "quota-low": "fail",
        "quota-restored": "excused",
        "quota-of-others": "fail",
    }


def test_a_job_whose_priority_was_never_observed_ranks_as_planned(v):
    v.manifest["watched"].remove("PriorityClass")
    v.job("no-pods-yet", priority="high")
    v.job("low", 50, priority="low").enqueue().pod().run(50)
    assert column(v.judge(check(CHECK))[CHECK], "job", "passed") == [("low", "no-pods-yet")]


class TestOnKueue:
    def test_only_a_strict_queue_is_held_to_it_and_only_by_priorities_that_stood(self, k):
        k.promises += (CHECK,)
        jobs = {}
        for name in ("strict", "best-effort", "high-demoted", "low-promoted"):
            k.queue(name, 1, strict=name != "best-effort")
            high = k.job(f"{name}-high", tenant=name, priority="high")
            jobs[name] = high, k.job(name, tenant=name, priority="low").start(50)
        jobs["high-demoted"][0].workload.patch(49, spec={"priority": 0})
        jobs["low-promoted"][1].workload.patch(49, spec={"priority": 10})
        assert column(k.only(CHECK), "job") == ["strict"]

    def test_room_is_given_by_a_reservation_and_not_by_the_binding_that_follows(self, k):
        job = k.job("x")
        job.workload.reserve(5).admit(5)
        job.pod(6).run(30)
        assert k.sql("FROM grants") == [("x", 5)]

    def test_a_job_ranks_as_its_workload_says_and_without_one_as_its_pods_do(self, k):
        k.job("queued", 5, priority="low").start(30).workload.patch(20, spec={"priority": 9})
        k.job("bare", 5, kind="Pod").pod()
        assert k.sql("SELECT job, from_s, to_s, rank FROM ranks ORDER BY ALL") == [
            ("bare", -math.inf, math.inf, 0),
            ("queued", -math.inf, 20, 1),
            ("queued", 20, math.inf, 9),
        ]


def test_a_job_that_was_never_accepted_or_never_started_says_nothing_of_the_order_of_arrival(h):
    h.job("unsent", sent=False)
    h.ran("first", 1, start=10)
    h.ran("second", 3, start=20)
    h.waiting("third", 5)
    result = h.only("arrival_order")
    assert (result.verdict, result.examined) == ("pass", 1)
