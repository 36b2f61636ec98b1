"""The states of a node, and what may not happen on one that is dead."""

from tests.judge.history import Thing, column

UNKNOWN = {"conditions": [{"type": "Ready", "status": "Unknown"}]}


class TestNodeStates:
    def test_a_cordon_or_a_taint_closes_a_node_but_only_kubernetes_own_taints_make_it_dead(self, h):
        node = h.nodes["n0"].patch(10, spec={"unschedulable": True}).patch(15, spec={"unschedulable": False})
        node.patch(20, spec={"taints": [{"key": "repair", "effect": "NoSchedule"}]}).taint(25)
        node.patch(30, status=UNKNOWN).taint(31, "NoExecute").up(40, still=["NoExecute"]).taint(41, "NoSchedule")
        node.taint(45).gone(50)
        assert h.sql("SELECT from_s, ready, schedulable, dead FROM node_states WHERE node = 'n0'") == [
            (0, True, True, False),
            (10, True, False, False),
            (15, True, True, False),
            (20, True, False, False),
            (25, True, True, False),
            (30, False, True, False),
            (31, False, False, True),
            (40, True, False, False),
            (41, True, False, True),
            (45, True, True, False),
            (50, False, False, True),
        ]

    def test_its_gpus_follow_its_own_slice_whatever_else_changes(self, d):
        d.nodes["n0"].patch(20, spec={"unschedulable": True}).patch(40, spec={"unschedulable": False})
        for at, node, gpus in [(10, "n0", 6), (15, "n1", 2), (30, "n0", 4)]:
            d.slices[node].patch(at, spec=d.offer(node, gpus))
        Thing(d, 0, "Node", None, "no-gpus", status={"allocatable": {"cpu": "4"}})
        stretches, bare = d.sql(
            "SELECT from_s, to_s, gpus, schedulable FROM node_states WHERE node = 'n0'",
            "SELECT from_s, gpus FROM node_states WHERE node = 'no-gpus'",
        )
        assert stretches == [
            (0, 10, 8, True),
            (10, 20, 6, True),
            (20, 30, 6, False),
            (30, 40, 4, False),
            (40, None, 4, True),
        ]
        assert bare == [(0, 0)]


class TestBindings:
    def test_the_pods_examined_are_those_that_wanted_a_node_while_one_was_dead(self, h):
        h.nodes["n1"].down(10).up(40)
        h.nodes["n0"].down(60).up(63)
        h.ran("placed-before", 2)
        h.ran("placed-elsewhere", 20)
        h.ran("waited-through-it", 2, start=50, node="n1")
        h.ran("came-after", 50, node="n1")
        h.ran("waited-through-a-blink", 55, start=70)
        result = h.only("no_bind_to_dead_node")
        assert (result.verdict, result.examined) == ("pass", 2)

    def test_one_that_the_scheduler_was_not_seen_to_make_is_not_held_against_it(self, h):
        h.nodes["n1"].down(10)
        h.job("names-its-node", 20, spec={"nodeName": "n1"}).pod()
        h.job("bound-at-an-unknown-time", 5).pod().bind(9, "n1")
        h.gap("Pod", 8, 15)
        h.ran("wrong", 30, node="n1")
        assert column(h.only("no_bind_to_dead_node"), "pod") == ["wrong-0"]

    def test_nodes_that_never_die_give_it_nothing_to_judge(self, h):
        h.fault("node-drain", "n1", 10, 20)
        h.ran("x", 15)
        assert "no_bind_to_dead_node" not in h.judge()


class TestReadiness:
    def test_the_pods_examined_are_those_that_ran_on_a_node_when_it_fell_silent(self, h):
        h.nodes["n1"].down(10).up(40)
        h.job("marked", 2).pod().run(2, "n1").ready(2).ready(11, False)
        h.ran("done-before", 2, until=5, node="n1")
        h.ran("came-after", 50, node="n1")
        h.ran("elsewhere", 2)
        result = h.only("no_ready_on_dead_node")
        assert (result.verdict, result.examined) == ("pass", 1)

    def test_a_silent_node_that_is_deleted_takes_the_matter_with_it(self, h):
        h.nodes["n0"].down(10).gone(15)
        h.nodes["n1"].down(10)
        h.job("on-the-deleted-node", 2).pod().run(2).ready(2)
        h.job("stays-ready", 2).pod().run(2, "n1").ready(2)
        assert column(h.only("no_ready_on_dead_node"), "pod", "dead_s", "until_s") == [("stays-ready-0", 10, 100)]
