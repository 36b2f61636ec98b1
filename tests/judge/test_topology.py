"""Where a pod may be bound: on the nodes that it selects, beside its job's others, and past no taint."""

import pytest

from tests.judge.history import Node, column
from tests.judge.standings import OURS, share, standings, theirs

PRODUCT, RACK = "nvidia.com/gpu.product", "stormgpu.io/rack"
NOT_READY = {"conditions": [{"type": "Ready", "status": "False"}]}


def relabel(node, at, label, value):
    return node.patch(at, metadata={"labels": {label: value}})


def taint(node, at, key="repair"):
    return node.patch(at, spec={"taints": [{"key": key, "effect": "NoSchedule"}]})


class TestSelectors:
    def test_only_pods_that_asked_for_a_place_that_the_scheduler_can_give_are_evidence(self, h):
        h.ran("model", models=["H100"])
        h.ran("node", topology="node")
        h.ran("anywhere")
        h.ran("numa-without-dra", topology="numa")
        h.waiting("unbound", models=["H100"])
        result = h.only("topology_respected")
        assert (result.verdict, result.examined) == ("pass", 2)

    def test_a_nodes_labels_count_as_they_were_around_the_binding(self, h):
        changes = {
            "matched-long-before": ("H100", 10, "T4"),
            "matched-just-before": ("H100", 49, "T4"),
            "matches-just-after": ("T4", 51, "H100"),
            "matches-long-after": ("T4", 60, "H100"),
        }
        for name, (first, at, then) in changes.items():
            relabel(Node(h, name, 8, first), at, PRODUCT, then)
            h.ran(name, 50, models=["H100"], node=name)
        h.ran("named-its-node", 50, models=["T4"], spec={"nodeName": "n0"})
        assert standings(h.only("topology_respected")) == {"matched-long-before": "fail", "matches-long-after": "fail"}

    def test_every_operator_of_a_selector(self, h):
        relabel(h.nodes["n0"], 0, "cores", "8")
        met = [("In", "8"), ("NotIn", "9"), ("Exists", ""), ("Gt", "7"), ("Lt", "9")]
        unmet = [("In", "9"), ("NotIn", "8"), ("DoesNotExist", ""), ("Gt", "8"), ("Lt", "8")]
        for operator, value in met + unmet:
            term = {"matchExpressions": [{"key": "cores", "operator": operator, "values": [value]}]}
            affinity = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
            h.ran(operator + value, 10, spec={"affinity": {"nodeAffinity": affinity}})
        assert column(h.only("topology_respected"), "job") == sorted(map("".join, unmet))


class TestRacks:
    def pair(self, h, name, second_rack="b"):
        """One pod is bound at 10 in rack a, and another at 20. Gives the first's node."""
        job, first = h.job(name, pods=2, topology="rack"), Node(h, f"{name}-0", 8, rack="a")
        job.pod().run(10, first.name)
        job.pod().run(20, Node(h, f"{name}-1", 8, rack=second_rack).name)
        return first

    def test_a_job_is_split_from_the_binding_that_leaves_its_rack(self, h):
        self.pair(h, "together", "a")
        self.pair(h, "apart")
        third = h.job("third-strays", pods=3, topology="rack")
        for at, node in ((10, "together-0"), (20, "together-1"), (30, "apart-1")):
            third.pod().run(at, node)
        moved = h.job("moved", pods=2, topology="rack")
        moved.pod().run(10, "apart-0").delete(15)
        moved.pod().run(20, "apart-1")
        assert column(h.only("topology_respected"), "job", "t_s", "problem") == [
            ("apart", 20, "it is in both a and b"),
            ("third-strays", 30, "it is in both a and b"),
        ]

    def test_an_operator_excuses_a_split_only_by_changing_the_first_node_between_the_bindings(self, h):
        for name, at in (("before", 5), ("between", 15), ("after", 25)):
            relabel(self.pair(h, name), at, RACK, "b" if name == "between" else "c")
            h.edit(at, "patch", f"Node/{name}-0")
        self.pair(h, "untouched")
        assert standings(h.only("topology_respected")) == {
            "before": "fail",
            "between": "excused",
            "after": "fail",
            "untouched": "fail",
        }


def test_a_node_is_overassigned_by_the_job_that_takes_it_past_its_gpus_and_not_by_one_that_leaves(k):
    k.job("fills", gpus=8).workload.reserve(1, nodes=["n0"])
    k.job("first-over", gpus=1).workload.reserve(2, nodes=["n0"]).release(10)
    k.job("second-over", gpus=2).workload.reserve(3, nodes=["n0"])
    k.job("elsewhere", gpus=8).workload.reserve(4, nodes=["n1"])
    assert column(k.only("topology_respected"), "job", "t_s", "problem") == [
        ("first-over", 2, "9 GPUs are assigned on n0, which has 8"),
        ("second-over", 3, "11 GPUs are assigned on n0, which has 8"),
    ]


def test_on_a_users_cluster_where_other_peoples_jobs_go_is_not_judged(k):
    share(k)
    taint(k.nodes["n1"], 1)
    k.job("ours", tenant=OURS, models=["H100"]).start(10)
    theirs(k, "misplaced", gpus=9, models=["T4"]).start(10, "n1", nodes=["n1"])
    results = k.only("topology_respected"), k.only("node_taints_respected")
    assert [(each.verdict, each.examined) for each in results] == [("pass", 1), ("pass", 1)]


class TestClosedNodes:
    def test_a_node_is_closed_only_to_pods_that_are_scheduled_and_do_not_tolerate_it(self, h):
        key = "node.kubernetes.io/not-ready"
        taint(h.nodes["n0"].patch(10, status=NOT_READY), 11, key).up(50)
        h.ran("before", 5)
        h.ran("intolerant", 20)
        h.ran("tolerant", 20, spec={"tolerations": [{"key": key, "operator": "Exists"}]})
        h.ran("named-its-node", 20, spec={"nodeName": "n0"})
        h.ran("after", 60)
        result = h.only("node_taints_respected")
        assert (column(result, "pod", "closed_by", "closed_s"), result.examined) == ([("intolerant-0", key, 10)], 4)

    def test_an_outage_of_the_node_controller_excuses_only_a_node_that_it_had_yet_to_taint(self, h):
        h.fault("controller-kill", "controller-manager-0", 5, 40)
        h.nodes["n0"].patch(10, status=NOT_READY)
        taint(h.nodes["n1"], 10)
        h.ran("untainted", 30)
        h.ran("tainted", 30, node="n1")
        h.ran("long-after", 60)
        assert standings(h.only("node_taints_respected")) == {
            "untainted-0": "excused",
            "tainted-0": "fail",
            "long-after-0": "fail",
        }

    @pytest.mark.parametrize(("until", "applies"), [(1, False), (10, True)])
    def test_the_check_is_left_out_unless_a_node_was_closed_after_the_start(self, h, until, applies):
        taint(h.nodes["n1"], 0).patch(until, spec={"taints": []})
        h.ran("x", 20)
        assert ("node_taints_respected" in h.judge()) is applies
