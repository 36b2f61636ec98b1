"""Volcano's queues: what they are charged, what they borrow, and whom they hold back."""

import pytest

from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import GPU, Thing, column

FULL = "its quota has no room for it"
TOO_LARGE = "it asks for more than its queue can ever have"
SHARE = "its queue has its share"
SLA = "room is kept for a job that has an SLA"


def waiting(v, name, due=5, **plan):
    job = v.job(name, due, **plan).enqueue()
    for _ in range(job.size):
        job.pod().unschedulable(due)
    return job


def running(v, name, at=1, node="n0", **plan):
    return v.job(name, at, **plan).enqueue().pod().run(at, node)


def of_waiting(v, *columns):
    rows = v.sql(f"SELECT job, {', '.join(columns)} FROM waiting_jobs")
    return {job: tuple(rest) if columns[1:] else rest[0] for job, *rest in rows}


class TestAccounts:
    def test_a_tenants_queue_limits_all_that_it_names_but_pods(self, v):
        v.queue("a", 8).patch(0, spec={"capability": {"cpu": "4", "pods": "1"}}).gone(60)
        Thing(v, 0, "Queue", None, "default", spec={"capability": {GPU: 2}})
        assert v.sql(
            "SELECT account, resource, maximum, to_s FROM limits WHERE to_s IS DISTINCT FROM 0 ORDER BY ALL"
        ) == [
            ("storm-a", "cpu", 4, 60),
            ("storm-a", GPU, 8, 60),
        ]

    def test_a_pod_is_charged_to_the_queue_of_the_podgroup_that_it_names_or_else_of_its_jobs(self, v):
        running(v, "own")
        v.job("host").group.patch(0, spec={"queue": "storm-c"})
        Thing(v, 0, "PodGroup", "elsewhere", "host", spec={"queue": "storm-b"})
        v.queue("b", 8)
        v.queue("c", 8)
        guest = v.job("guest", kind="Pod").pod().run(1)
        guest.patch(0, metadata={"annotations": {"scheduling.k8s.io/group-name": "host"}})
        assert v.sql("SELECT job, account FROM charges ORDER BY job") == [("guest", "storm-c"), ("own", "storm-a")]

    @pytest.mark.parametrize(("bound", "over"), [(9.5, []), (5, ["next-0"])])
    def test_a_victims_room_may_be_given_away_just_before_it_is_told(self, v, bound, over):
        v.queue("a", 8)
        victim = running(v, "victim", gpus=8)
        running(v, "next", bound, "n1")
        v.evict(victim, 10, "preempt")
        running(v, "later", 20)
        assert column(v.only("quota_respected"), "charged") == over

    def test_a_podgroup_is_admitted_once_it_leaves_pending_and_finished_once_it_completes_or_goes(self, v):
        v.job("pending", 1)
        v.job("running", 1).enqueue(2).group.patch(3, status={"phase": "Running"})
        v.job("completed", 1).enqueue(4).group.patch(70, status={"phase": "Completed"})
        v.job("deleted", 1).group.gone(7)
        v.job("vanished", 1).group.gone(55)
        v.gap("PodGroup", 50, 60)
        assert v.sql("SELECT job, admitted_s, finished_s FROM workloads ORDER BY job") == [
            ("completed", 4, 70),
            ("deleted", None, 7),
            ("pending", None, None),
            ("running", 2, None),
            ("vanished", None, 60),
        ]

    def test_a_job_ranks_as_its_class_does_and_as_0_while_there_is_none(self, v):
        v.job("high", 1, priority="high")
        v.job("low", 1, priority="low")
        v.job("classless", 1, priority="typo")
        v.classes["high"].gone(20)
        Thing(v, 40, "PriorityClass", None, "high", value=5)
        assert v.sql("SELECT job, least(to_s, end_s()), rank FROM ranks ORDER BY ALL") == [
            ("classless", 100, 0),
            ("high", 20, 9),
            ("high", 40, 0),
            ("high", 100, 5),
            ("low", 100, 1),
        ]


class TestBorrowing:
    def test_a_queue_borrows_while_it_holds_more_than_it_then_deserves(self, v):
        queue = v.queue("a", 16)
        for at, deserved in ((0, 2), (40, 8), (70, 2)):
            queue.patch(at, spec={"deserved": {GPU: deserved}})
        running(v, "over", 10, gpus=4).exit(20)
        running(v, "within", 25, gpus=2).exit(30)
        running(v, "within-the-raise", 45, gpus=4).exit(50)
        running(v, "past-the-raise", 60, gpus=4).exit(80)
        assert v.sql("SELECT from_s, to_s FROM borrowings ORDER BY ALL") == [(10, 20), (70, 80)]

    def test_a_victim_that_asks_for_nothing_that_its_queue_deserves_was_borrowing(self, v):
        v.queue("a", 8).patch(0, spec={"deserved": {GPU: 8}})
        v.evict(running(v, "deserving", 1), 10, "reclaim")
        v.evict(running(v, "cpu-only", 20, gpus=0, cpu_milli=1000), 30, "reclaim")
        running(v, "left-alone", 40, gpus=0, cpu_milli=1000)
        assert v.sql("FROM borrowings") == [("storm-a", 20, 30)]


class TestObstacles:
    def test_a_queue_holds_back_what_it_has_no_room_for_and_all_if_it_is_not_open(self, v):
        v.queue("a", 4)
        running(v, "holder", gpus=3)
        waiting(v, "fits")
        waiting(v, "full", gpus=2)
        waiting(v, "too-large", gpus=5)
        waiting(v, "asks-nothing", gpus=0)
        v.job("not-enqueued", 5, gpus=2)
        v.queue("closed", 4).patch(2, status={"state": "Closed"})
        v.queue("deleted", 4).gone(2)
        waiting(v, "closed", tenant="closed")
        waiting(v, "deleted", tenant="deleted")
        assert of_waiting(v, "obstacle", "hopeless") == {
            "fits": (None, False),
            "asks-nothing": (None, False),
            "full": (FULL, False),
            "not-enqueued": (FULL, False),
            "too-large": (TOO_LARGE, True),
            "closed": ("its queue is not open", True),
            "deleted": ("its queue is not open", True),
        }

    def test_neither_a_leaving_pod_nor_a_limit_on_pods_takes_a_queues_room(self, v):
        v.queue("a", 4).patch(0, spec={"capability": {"pods": "1"}})
        running(v, "leaving", gpus=3).delete(2, grace=300)
        running(v, "staying")
        waiting(v, "x", gpus=3).group.patch(5, spec={"minResources": {"pods": "1"}})
        assert of_waiting(v, "obstacle")["x"] is None

    def test_a_queue_cannot_have_the_gpus_of_a_node_that_is_down(self, v):
        v.nodes["n1"].down(2)
        running(v, "holder", gpus=6)
        waiting(v, "two", gpus=2)
        waiting(v, "three", gpus=3)
        assert of_waiting(v, "obstacle") == {"two": None, "three": FULL}

    def test_a_job_has_had_room_since_its_own_queue_last_lacked_it_or_was_closed(self, v):
        freed = v.queue("freed", 4, used=4).patch(0, spec={"capability": {"cpu": 8}}, status={"allocated": {"cpu": 8}})
        freed.patch(30, status={"allocated": {GPU: "0"}}).patch(60, status={"allocated": {"cpu": 0}})
        v.queue("reopened", 4).patch(2, status={"state": "Closed"}).patch(40, status={"state": "Open"})
        v.queue("untroubled", 4).patch(50, spec={"weight": 2})
        for name in ("freed", "reopened", "untroubled"):
            waiting(v, name, tenant=name)
        assert of_waiting(v, "since_s") == {"freed": 30, "reopened": 40, "untroubled": 5}

    def test_a_job_asks_anew_when_its_podgroup_is_made_again(self, v):
        job = v.job("x", 5)
        job.group.gone(20)
        spec = {"queue": "storm-a", "minMember": 1}
        Thing(v, 30, "PodGroup", job.namespace, "x", spec=spec).patch(50, status={"phase": "Pending"})
        assert of_waiting(v, "asked_s") == {"x": 30}

    def test_only_a_job_that_is_not_enqueued_yields_to_one_that_is(self, v):
        waiting(v, "first")
        waiting(v, "second")
        v.job("outside", 6)
        assert of_waiting(v, "obstacle") == {
            "first": None,
            "second": None,
            "outside": "a job that was let in before it has not started",
        }

    @pytest.mark.parametrize(("state", "kept"), [("no pod", SLA), ("unbound", SLA), ("evicted", SLA), ("bound", None)])
    def test_room_is_kept_from_others_until_a_job_with_an_sla_is_bound(self, v, state, kept):
        urgent = v.job("urgent", 1).enqueue()
        urgent.group.patch(1, metadata={"annotations": {"sla-waiting-time": "5s"}})
        if state == "unbound":
            urgent.pod()
        elif state != "no pod":
            pod = urgent.pod().run(2)
            if state == "evicted":
                pod.preempt(3)
        waiting(v, "other")
        obstacles = of_waiting(v, "obstacle")
        assert obstacles["other"] == kept
        assert obstacles.get("urgent") != SLA


class TestShares:
    @pytest.mark.parametrize(("plugin", "since"), [("proportion", 50), ("capacity", 5)])
    def test_a_share_is_new_each_time_that_a_pod_of_another_queue_ends(self, v, plugin, since):
        v.configure("allocate", plugin)
        running(v, "rival", tenant="b").exit(50)
        running(v, "own").exit(70)
        waiting(v, "x")
        assert of_waiting(v, "since_s")["x"] == since

    @pytest.mark.parametrize(
        ("plugin", "busy", "idle"),
        [
            ("proportion", (SHARE, None), "nodes have room, but it needs more than its idle queue's share"),
            ("capacity", (None, None), None),
            (None, (None, "it needs more than the share of its queue"), "it needs more than the share of its queue"),
        ],
    )
    def test_a_share_binds_a_busy_queue_only_if_the_cluster_divides_by_weight(self, v, monkeypatch, plugin, busy, idle):
        """Three queues want more than their third of 16 GPUs. The rival's want is only a PodGroup as yet."""
        if plugin:
            v.configure("allocate", plugin)
        else:
            # A user's cluster, whose configuration is not known. Its namespaces stand for ones with the run's prefix.
            monkeypatch.setattr("stormgpu.judge.database.prefix_of", lambda run_id: "storm")
            v.manifest["cluster"] = UsersCluster(site=Site(context="c"), server="", identity="")
        v.job("rival", tenant="rival", gpus=8)
        running(v, "holder", tenant="busy")
        waiting(v, "busy", tenant="busy", gpus=6)
        waiting(v, "idle", tenant="idle", gpus=6)
        said = of_waiting(v, "obstacle", "regexp_extract(unjudged, '^(nodes have room, )?[^,;]+')")
        assert (said["busy"], said["idle"]) == (busy, (None, idle))

    def test_the_room_of_a_queue_under_another_is_not_judged(self, v):
        v.queue("child", 8).patch(0, spec={"parent": "team"})
        v.queue("top", 8).patch(0, spec={"parent": "root"})
        waiting(v, "child", tenant="child")
        waiting(v, "top", tenant="top")
        assert of_waiting(v, "unjudged") == {
            "child": "its queue is under another, whose limits are not followed",
            "top": None,
        }

    def test_the_guarantee_of_a_queue_that_wants_nothing_is_still_kept_from_others(self, v):
        v.queue("idle", 16).patch(0, spec={"guarantee": {"resource": {GPU: 10}}})
        waiting(v, "six", gpus=6)
        waiting(v, "seven", gpus=7)
        assert of_waiting(v, "obstacle") == {"six": None, "seven": TOO_LARGE}


def test_a_queue_that_was_deleted_in_a_gap_limits_nothing_after_the_next_list(v):
    v.queue("a", 4).gone(55)
    v.queue("b", 4)
    v.gap("Queue", 50, 60)
    assert v.sql("SELECT tenant, max(coalesce(to_s, 100)) FROM quotas GROUP BY 1 ORDER BY 1") == [("a", 60), ("b", 100)]
