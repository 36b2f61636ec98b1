"""Preemption takes those that it may, no more than it needs, and happens when it is due."""

import pytest

from tests.judge.history import GPU, Node, Thing, column, outcome


@pytest.fixture
def h(h):
    h.promises = ("preemption",)
    h.nodes["n1"].offer(0, 0)
    return h


def contest(k, victims=(8,), wanted=8, **queue):
    """Low jobs of these sizes are preempted at 10 s, and gone at once."""
    k.queue("a", 8, **{"borrow": 0} | queue)
    low = [k.job(f"low{n}", gpus=gpus, priority="low", grace_s=1).start(1) for n, gpus in enumerate(victims)]
    high = k.job("high", 9, gpus=wanted, priority="high")
    for job in low:
        job.workload.preempt(10, by=high)
        job.stop(10)
    return high


@pytest.mark.parametrize(("start", "expected"), [(11, "kept"), (23, "kept"), (24, "fail"), (None, "fail")])
def test_the_preemptor_gets_its_room_in_time(k, start, expected):
    high = contest(k)
    if start:
        high.start(start)
    assert outcome(k.only("preemption_justified")) == expected


@pytest.mark.parametrize(
    ("at", "plan", "expected"),
    [
        (11, {"priority": "high"}, "excused"),
        (11, {"priority": "low"}, "fail"),
        (11, {"priority": "low", "tenant": "b"}, "excused"),
        (70, {"priority": "low", "tenant": "b"}, "fail"),
        (11, {"priority": "high", "tenant": "apart"}, "fail"),
        (5, {"priority": "high"}, "fail"),
    ],
)
def test_only_a_claim_on_that_room_excuses_a_preemption_in_vain(k, at, plan, expected):
    contest(k)
    k.queue("b", 8)
    k.queue("apart", 8, cohort="other")
    k.job("other", at, **plan).start(at, "n1")
    assert outcome(k.only("preemption_justified")) == expected


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (("controller-kill", "kueue-0", 11, 30), "excused"),
        (("controller-kill", "kueue-0", 50, 60), "fail"),
        (("node-drain", "n1", 11, 30), "fail"),
        (("queue-pause", "b", 11, 30), "fail"),
    ],
)
def test_only_a_fault_that_bears_on_it_excuses_a_preemption_in_vain(k, fault, expected):
    contest(k)
    k.fault(*fault)
    assert outcome(k.only("preemption_justified")) == expected


@pytest.mark.parametrize(("allowing", "expected"), [("a", "kept"), ("b", "fail")])
def test_an_equal_may_be_preempted_only_in_a_queue_that_says_so(k, allowing, expected):
    for tenant in "ab":
        k.queue(tenant, 4, preemption={"withinClusterQueue": "LowerOrNewerEqualPriority"} if tenant == allowing else {})
    victim, preemptor = k.job("v", gpus=4, priority="high").start(1), k.job("p", 5, gpus=4, priority="high")
    victim.workload.preempt(6, preemptor)
    victim.stop(7)
    preemptor.start(8)
    assert outcome(k.only("preemption_justified")) == expected


@pytest.mark.parametrize(("raised", "expected"), [(29, "kept"), (40, "fail")])
def test_a_job_preempts_by_the_priority_that_it_has_then(k, raised, expected):
    k.queue("a", 4)
    victim, preemptor = k.job("v", gpus=4, priority="low").start(1), k.job("p", 5, gpus=4, priority="low")
    preemptor.workload.patch(raised, spec={"priority": 9})
    victim.workload.preempt(30, preemptor)
    victim.stop(31)
    preemptor.start(31)
    assert outcome(k.only("preemption_justified")) == expected


@pytest.mark.parametrize(("deserved", "expected"), [(0, "kept"), (1, "fail")])
def test_volcano_reclaims_only_beyond_what_a_queue_deserves(v, deserved, expected):
    v.queue("a", 8).patch(0, spec={"deserved": {GPU: deserved}})
    v.evict(v.job("victim").enqueue().pod().run(1), 20, "reclaim")
    v.job("owner", 12, tenant="b").enqueue().pod().run(21)
    assert outcome(v.only("preemption_justified")) == expected


@pytest.mark.parametrize(("gone", "expected"), [(21, "kept"), (22, "fail")])
def test_an_eviction_that_ended_late_fails_though_nothing_is_left_at_the_end(k, gone, expected):
    k.queue("a", 8)
    job = k.job("x", grace_s=1).start(1)
    job.workload.evict(10).release(10)
    job.pods[0].exit(gone)
    assert outcome(k.only("eviction_completes")) == expected


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (("partition", "n0", 5, 45), "excused"),
        (("partition", "n0", 5, 30), "fail"),
        (("partition", "n0", 40, 60), "fail"),
        (("partition", "n1", 5, 45), "fail"),
        (("controller-kill", "controller-manager-0", 5, 45), "excused"),
        (("controller-kill", "kube-scheduler-0", 5, 45), "fail"),
    ],
)
def test_only_a_fault_of_its_node_or_controller_excuses_a_slow_eviction(k, fault, expected):
    k.fault(*fault)
    job = k.job("x", grace_s=1).start(1)
    job.workload.evict(10).release(10)
    job.pods[0].exit(50)
    assert outcome(k.only("eviction_completes")) == expected


@pytest.mark.parametrize(("node", "expected"), [("n0", "excused"), ("n1", "fail")])
def test_only_a_binding_to_the_victims_node_takes_the_preemptors_room(h, node, expected):
    high = h.job("high", 9, gpus=8, priority="high").pod()
    victim = h.job("low", gpus=8, priority="low").pod().run(1).preempt(10)
    about = {"involvedObject": {"uid": victim.uid}, "related": {"uid": high.uid}}
    Thing(h, 10, "Event", "storm-a", "e", reason="Preempted", **about)
    h.ran("rival", 11, gpus=0, node=node, priority="high")
    assert outcome(h.only("preemption_justified")) == expected


class TestMinimal:
    @pytest.mark.parametrize(
        ("victims", "wanted", "spared"),
        [((4, 4), 8, []), ((4, 4), 5, []), ((4, 4), 4, ["low0", "low1"]), ((6, 2), 6, ["low1"]), ((4,), 4, ["low0"])],
    )
    def test_kueue_takes_no_job_that_its_quota_did_not_need(self, k, victims, wanted, spared):
        contest(k, victims, wanted).start(11)
        assert column(k.only("preemption_minimal"), "job") == spared

    def test_a_queue_that_picks_nodes_may_need_more(self, k):
        k.flavor.patch(0, spec={"topologyName": "racks"})
        contest(k, (4, 4), 4).start(11)
        assert outcome(k.only("preemption_minimal")) == "excused"

    @pytest.mark.parametrize(
        ("sizes", "plan", "spared"),
        [
            ((4, 4), {"gpus": 5}, []),
            ((4, 4), {"gpus": 4}, ["low0", "low1"]),
            ((2, 6), {"gpus": 6}, ["low0"]),
            ((4, 4), {"gpus": 4, "cpu_milli": 60_000}, []),
        ],
    )
    def test_kube_scheduler_takes_no_pod_that_the_node_did_not_need(self, h, sizes, plan, spared):
        high = h.job("high", 9, priority="high", **plan).pod().patch(10, status={"nominatedNodeName": "n0"})
        for n, gpus in enumerate(sizes):
            pod = h.job(f"low{n}", gpus=gpus, cpu_milli=40_000, priority="low").pod().run(1).preempt(10)
            about = {"involvedObject": {"uid": pod.uid}, "related": {"uid": high.uid}}
            Thing(h, 10, "Event", "storm-a", f"e{n}", reason="Preempted", **about)
        high.run(11)
        assert column(h.only("preemption_minimal"), "job") == spared

    @pytest.mark.parametrize(
        ("sizes", "pods", "expected"), [((1, 1), 4, "fail"), ((1, 1), 5, "kept"), ((1, 4), 4, "kept")]
    )
    def test_volcano_stops_evicting_once_a_gang_fits(self, v, sizes, pods, expected):
        v.job("stays", gpus=5 - sum(sizes) if sum(sizes) < 5 else 3).enqueue().pod().run(1)
        for n, gpus in enumerate(sizes):
            v.evict(v.job(f"low{n}", gpus=gpus).enqueue().pod().run(1), 10, "reclaim")
        gang = v.job("gang", 9, tenant="b", pods=pods).enqueue()
        for _ in range(pods):
            gang.pod().run(11)
        assert outcome(v.only("preemption_minimal")) == expected

    @pytest.mark.parametrize(("capability", "expected"), [(1, "excused"), (2, "fail")])
    def test_volcano_may_preempt_for_room_in_the_queue(self, v, capability, expected):
        v.queue("a", capability, used=1)
        v.evict(v.job("low", priority="low").enqueue().pod().run(1), 10, "preempt")
        v.job("high", 9, priority="high").enqueue().pod().run(11)
        assert outcome(v.only("preemption_minimal")) == expected


class TestTimely:
    @pytest.mark.parametrize(
        ("due", "plan", "expected"),
        [
            (10, {}, "fail"),
            (95, {}, "inconclusive"),
            (10, {"gpus": 5}, "kept"),
            (10, {"spec": {"preemptionPolicy": "Never"}}, "kept"),
            (10, {"spec": {"resourceClaims": [{"name": "nic", "resourceClaimName": "nic"}]}}, "kept"),
        ],
    )
    def test_a_pod_preempts_lower_ones_where_that_makes_room(self, h, due, plan, expected):
        h.ran("low", gpus=4, priority="low")
        h.ran("equal", gpus=4, priority="high")
        h.waiting("x", due, **{"gpus": 4, "priority": "high"} | plan)
        assert outcome(h.only("preemption_timely")) == expected

    def test_where_nobody_could_preempt_there_is_no_evidence(self, h):
        h.ran("equal", gpus=8)
        h.waiting("x", 10)
        assert "preemption_timely" not in h.judge()

    def test_a_nomination_that_evicts_nobody_is_no_preemption(self, h):
        h.ran("low", gpus=8, priority="low")
        h.job("x", 10, gpus=8, priority="high").pod().patch(10, status={"nominatedNodeName": "n0"})
        assert outcome(h.only("preemption_timely")) == "fail"

    def test_a_pod_that_has_preempted_waits_for_its_victim(self, h):
        h.job("low", gpus=8, priority="low").pod().run(1).disrupt(10, "PreemptionByScheduler").delete(10, 300)
        h.job("x", 10, priority="high").pod().patch(10, status={"nominatedNodeName": "n0"})
        assert outcome(h.only("preemption_timely")) == "kept"

    @pytest.mark.parametrize(
        ("policy", "priority", "expected"),
        [("LowerPriority", "high", "fail"), ("Never", "high", "kept")],
    )
    def test_kueue_preempts_in_a_queue_as_its_policy_says(self, k, policy, priority, expected):
        k.queue("a", 8, borrow=0, preemption={"withinClusterQueue": policy})
        k.job("low", gpus=8, priority="low").start(1)
        k.job("x", 10, priority=priority)
        assert outcome(k.only("preemption_timely")) == expected

    @pytest.mark.parametrize(
        ("policy", "gpus", "expected"), [("Any", 4, "fail"), ("Any", 5, "kept"), ("Never", 4, "kept")]
    )
    def test_kueue_reclaims_what_a_queue_has_lent(self, k, policy, gpus, expected):
        k.queue("a", 4, preemption={"reclaimWithinCohort": policy})
        k.queue("b", 4)
        k.job("guest", tenant="b", gpus=8).start(1)
        k.job("x", 10, gpus=gpus)
        assert outcome(k.only("preemption_timely")) == expected

    @pytest.mark.parametrize(
        ("actions", "tenant", "enqueued", "expected"),
        [
            ("allocate, preempt", "a", True, "fail"),
            ("enqueue, preempt", "a", False, "inconclusive"),
            ("allocate, reclaim", "a", True, "kept"),
            ("allocate, reclaim", "b", True, "fail"),
            ("allocate, preempt", "b", True, "kept"),
        ],
    )
    def test_volcano_evicts_by_the_actions_that_are_on(self, v, actions, tenant, enqueued, expected):
        v.configure(actions, "capacity")
        v.queue("b", 16).patch(0, spec={"deserved": {GPU: 8}})
        for node in v.nodes:
            v.job(f"low-{node}", gpus=8, priority="low").enqueue().pod().run(1, node)
        Node(v, "cordoned", 8).patch(0, spec={"unschedulable": True})
        job = v.job("x", 10, tenant=tenant, priority="high")
        if enqueued:
            job.enqueue().pod()
        assert outcome(v.only("preemption_timely")) == expected
