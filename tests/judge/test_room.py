"""Whether nodes have room for what waits at the end, and since when."""

import pytest

from tests.judge.history import GPU, Node, asking, column

WHY = "SELECT job, coalesce(unjudged, obstacle, problem) FROM waiting_jobs"
SINCE = "SELECT job, coalesce(obstacle, since_s::INT::VARCHAR) FROM waiting_jobs"
HOPELESS = "SELECT job FROM waiting_jobs WHERE hopeless ORDER BY job"
NEVER, FULL = "no node could ever take it", "no node has room for it"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def with_pods(job, at=None):
    for _ in range(job.size):
        job.pod(at)
    return job


def test_a_pod_has_room_only_where_there_is_enough_of_all_that_it_asks_for(h):
    h.ran("hog", gpus=8)
    h.ran("half", gpus=4, cpu_milli=90_000, memory_bytes=2**30, node="n1")
    h.waiting("fits", gpus=4, cpu_milli=6000)
    h.waiting("a-gpu-short", gpus=5)
    h.waiting("a-core-short", cpu_milli=7000)
    h.waiting("too-large", gpus=9)
    h.waiting("fpga", requests={"example.com/fpga": 1})
    h.waiting("t4", models=["T4"])
    h.waiting("sociable", spec={"affinity": {"podAffinity": {REQUIRED: [{"topologyKey": "zone"}]}}})
    with_pods(h.job("two-nodes", gpus=8, pods=2))
    with_pods(h.job("three-nodes", gpus=8, pods=3))
    why, hopeless = h.sql(WHY, HOPELESS)
    assert dict(why) == {
        "fits": "its pod fits on n1",
        "sociable": "nodes have room, but its pod has a pod affinity",
        **dict.fromkeys(["a-gpu-short", "a-core-short", "two-nodes", "three-nodes"], FULL),
        **dict.fromkeys(["too-large", "fpga", "t4"], NEVER),
    }
    assert hopeless == [("fpga",), ("t4",), ("three-nodes",), ("too-large",)]


def test_room_dates_from_when_the_node_last_became_able_to_take_the_pod(h):
    def own_node(name, at=0):
        h.waiting(name, 1, models=[name])
        return Node(h, name, 8, model=name, at=at)

    own_node("steady")
    own_node("shrunk").offer(60, 4)
    own_node("joined", at=20)
    own_node("recovered").down(5).up(30)
    own_node("repaired").offer(5, 0).offer(40, 8)
    own_node("freed")
    h.ran("hog", gpus=8, node="freed", until=50)
    own_node("lost").down(5)
    own_node("removed").gone(5)
    since = {"steady": "1", "shrunk": "1", "joined": "20", "recovered": "30", "repaired": "40", "freed": "50"}
    assert dict(h.sql(SINCE)) == since | {"lost": NEVER, "removed": NEVER}


def test_a_toleration_must_match_the_key_effect_and_value_of_a_taint(h):
    taint = {"key": "team", "value": "red", "effect": "NoSchedule"}
    for node in h.nodes.values():
        node.patch(0, spec={"taints": [taint]})
    tolerations = {
        "exact": taint,
        "any-value": {"key": "team", "operator": "Exists"},
        "anything": {"operator": "Exists"},
        "other-key": taint | {"key": "zone"},
        "other-value": taint | {"value": "blue", "operator": "Equal"},
        "other-effect": taint | {"effect": "NoExecute"},
    }
    for name, toleration in tolerations.items():
        h.waiting(name, spec={"tolerations": [toleration]})
    assert column(h.only("no_stuck_jobs"), "job") == ["any-value", "anything", "exact"]


def test_gpus_that_must_share_a_domain_have_room_only_in_one_with_enough_that_are_free_and_offered(d):
    d.slices["n0"].patch(0, spec=d.offer("n0", 7))
    d.holding("stays", 0, 0)
    d.holding("stays-on-n1", 0, *range(7), node="n1")
    for pod, claim, until in [(*d.holding("left", 0, 1, 4), 30), (*d.holding("left-n1", 0, 7, node="n1"), 60)]:
        pod.exit(until)
        claim.free(until)
    # On n0, one NUMA node had two GPUs free until second 30, as had the other. Now each has three.
    wants = {"numa-3": (3, "numa"), "numa-4": (4, "numa"), "nvlink": (2, "nvlink"), "any-4": (4, None)}
    for name, (gpus, topology) in (wants | {"any-7": (7, None)}).items():
        d.claiming(name, 1, gpus, topology=topology).patch(1, status={"resourceClaimStatuses": [{"name": "gpus"}]})
    assert dict(d.sql(SINCE)) == {"numa-3": "30", "any-4": "1", "numa-4": FULL, "nvlink": FULL, "any-7": FULL}


class TestKueue:
    def test_gpus_that_it_has_assigned_are_taken_until_it_lets_go_of_them(self, k):
        k.queue("a", 64)
        k.flavor.patch(0, spec={"topologyName": "nodes"})
        k.job("hog", gpus=8).start(1, "n1", nodes=["n1"])
        k.job("small", gpus=2).start(1, nodes=["n0"])
        done = k.job("done", gpus=6).start(1, nodes=["n0"])
        done.pods[0].exit(10)
        done.complete(10).workload.finish(40)
        k.job("x", 2, gpus=4, cpu_milli=95_000)
        assert column(k.only("no_stuck_jobs"), "job", "since_s", "problem") == [("x", 40, "its pod fits on n0")]

    def test_a_job_is_not_hopeless_because_each_of_its_pods_was_given_one_node(self, k):
        k.queue("a", 64)
        job = k.job("x", gpus=8, pods=2)
        job.workload.reserve(2).admit(2)
        for name, node in k.nodes.items():
            node.patch(0, metadata={"labels": {"kubernetes.io/hostname": name}})
            k.job(f"hog-{name}").start(1, name)
            job.pod(2).patch(2, spec={"nodeSelector": {"kubernetes.io/hostname": name}})
        assert k.sql(WHY, HOPELESS) == [[("x", FULL)], []]


class TestGangs:
    def test_one_has_room_only_for_all_that_it_lacks_and_only_once_it_has_its_pods(self, v):
        v.job("hog", gpus=4).enqueue().pod().run(0)
        with_pods(v.job("one-would-fit", gpus=5, pods=2).enqueue())
        with_pods(v.job("late-pods", gpus=4, pods=3).enqueue(), 30)
        assert sorted(v.sql("SELECT job, obstacle, asked_s, since_s, problem FROM waiting_jobs")) == [
            ("late-pods", None, 30, 30, "all its pods fit"),
            ("one-would-fit", FULL, 0, None, None),
        ]

    def test_one_that_is_partly_bound_needs_room_for_the_rest(self, v):
        Node(v, "cordoned", 16).patch(0, spec={"unschedulable": True})
        with_pods(v.job("too-large", gpus=5, pods=3).enqueue()).pods[0].run(1)
        with_pods(v.job("one-to-go", gpus=8, pods=2).enqueue()).pods[0].run(1, "cordoned")
        why, hopeless = v.sql(WHY, HOPELESS)
        assert (dict(why), hopeless) == ({"too-large": FULL, "one-to-go": "its pod fits on n1"}, [("too-large",)])

    def test_one_that_has_nodes_for_its_minimum_asks_for_no_more(self, v):
        with_pods(v.job("x", pods=2, min_pods=1).enqueue()).pods[0].bind(1)
        v.nodes["n0"].down(2)
        assert v.sql(WHY, HOPELESS) == [[("x", "the node of its pod is down")], []]

    @pytest.mark.parametrize("order", [1, -1], ids=["launcher first", "launcher last"])
    def test_one_whose_pods_differ_is_stuck_only_if_the_largest_would_fit_in_the_place_of_each(self, v, order):
        for node in v.nodes:
            v.job(f"hog-{node}").enqueue().pod().run(0, node)
        for name, sizes in {"small": [0, 7], "no-whole-node": [0, 8], "one-a-node": [0, 5, 5]}.items():
            job = v.job(name, pods=len(sizes)).enqueue()
            tasks = [{"replicas": 1, "template": {"spec": job.spec() | asking(gpus)}} for gpus in sizes]
            next(body for _, thing, body in v.changes if thing is job.object)["spec"]["tasks"] = tasks
            job.group.patch(0, spec={"minResources": {GPU: str(sum(sizes))}})
            for job.gpus in sizes[::order]:
                job.pod()
        doubt = "its pods differ, and the largest would not fit in the place of each"
        why, ruled_out = v.sql(WHY, f"SELECT job FROM waiting_jobs WHERE hopeless OR obstacle IN {NEVER, FULL}")
        assert dict(why) == {"small": "all its pods fit", "no-whole-node": FULL, "one-a-node": doubt}
        assert ruled_out == [("no-whole-node",)]
