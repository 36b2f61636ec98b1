"""Whose a GPU's samples are, work that nobody was given GPUs for, and errors."""

from types import SimpleNamespace

import pytest

from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import Node, Pod, asking, column
from tests.judge.telemetry import Sampled

# A pod that no watch told of.
UNKNOWN = SimpleNamespace(uid="unknown")


@pytest.fixture
def h(tmp_path):
    return Sampled(tmp_path / "run", nodes={"n0": 2, "n1": 2})


class TestSamples:
    def test_nvml_names_the_pod_with_the_most_gpus_among_those_with_a_process(self, h):
        [holder], [daemon] = h.ran("holder").pods, h.ran("daemon", gpus=0).pods
        h.samples(0, (1, 2, 90, daemon, holder), (2, 3, 90, daemon), (3, 4, 90, UNKNOWN), (4, 5, 0))
        samples, processes = h.sql(
            "SELECT pod_uid, job, processes FROM gpu_samples ORDER BY t_s",
            "SELECT t_s, job FROM gpu_processes ORDER BY t_s, pid",
        )
        assert samples == [(holder.uid, "holder", 2), (daemon.uid, "daemon", 1), ("unknown", None, 1), (None, None, 0)]
        assert processes == [(1, "daemon"), (1, "holder"), (2, "daemon"), (3, None)]

    def test_an_exporter_names_the_pod_that_had_that_name_in_that_namespace_at_the_time(self, h):
        first = Pod(h, 10, "storm-a", "train", 1, {}).run(10).gone(25)
        second = Pod(h, 30, "storm-a", "train", 1, {}).run(30)
        Pod(h, 1, "elsewhere", "train", 1, {}).run(1)
        Pod(h, 1, "storm-a", "other", 1, {}).run(1, "n1")
        h.samples(0, (0, 60, 90), every=20, source="dcgm", namespace="storm-a", pod="train")
        assert h.sql("SELECT t_s, pod, pod_uid FROM gpu_samples ORDER BY t_s") == [
            (0, "train", None),
            (20, "train", first.uid),
            (40, "train", second.uid),
        ]

    def test_only_an_exporter_may_give_its_own_pods_name_for_its_nodes(self, h):
        Pod(h, 0, "monitoring", "exporter", 0, {}).run(0, "n1")
        Pod(h, 0, "monitoring", "laptop", 0, {}).run(0, "n0")
        for gpu in (0, 1):
            h.samples(gpu, (1, 2, 0), node="exporter", source="dcgm")
        h.samples(0, (2, 3, 0), node="n0", source="dcgm")
        h.samples(0, (3, 4, 0), node="laptop")
        assert h.sql("SELECT node FROM gpu_samples ORDER BY t_s", "SELECT unsampled()") == [
            [("n1",), ("n1",), ("n0",), ("laptop",)],
            [("1 GPUs gave no samples",)],
        ]

    def test_mig_instances_do_not_make_up_for_gpus_that_gave_no_samples(self, h):
        Node(h, "whole", 1)
        h.samples(0, (0, 1, 0), node="whole")
        h.samples(0, (0, 1, 0))
        h.samples("0-mig", (0, 1, 0), parent_uuid="n0-G0")
        assert h.sql("SELECT unsampled()") == [("3 GPUs gave no samples",)]

    def test_nothing_is_said_when_every_gpu_gave_samples(self, h):
        for node in h.nodes:
            for gpu in (0, 1):
                h.samples(gpu, (0, 1, 0), node=node)
        assert h.sql("SELECT unsampled()") == [(None,)]


class TestStretches:
    def test_one_ends_with_a_hole_a_change_of_state_or_another_pod_at_work(self, h):
        [x], [y] = h.ran("x").pods, h.ran("y").pods
        h.samples(0, (0, 10, 90, x), (10, 20, 90, y), (20, 25, 0, y), (25, 30, 0, x), (50, 60, 0))
        h.samples(0, (60, 61, None), (61, 70, 0), (70, 80, None))
        assert h.sql("SELECT from_s, to_s, busy, unbroken FROM gpu_stretches(5) ORDER BY from_s") == [
            (0, 9, True, 1),
            (10, 19, True, 1),
            (20, 29, False, 1),
            (50, 69, False, 2),
            (70, 79, None, 2),
        ]

    def test_they_are_of_whole_real_gpus_by_the_best_source_until_the_end(self, h):
        h.samples(0, (95, 105, 90))
        h.samples(0, (90, 100, 0), source="dcgm")
        h.samples("0-mig", (90, 100, 90), parent_uuid="n0-G0")
        h.samples(0, (90, 100, 90), node="n1", source="simulated")
        assert h.sql("SELECT gpu_uuid, source, from_s, to_s FROM gpu_stretches(5)") == [("n0-G0", "nvml", 95, 100)]


class TestUnaccountedUse:
    def test_a_node_is_blamed_unless_a_fault_had_reached_it_at_the_time(self, h):
        faults = {"faulty": (35, 45), "healed": (5, 10), "hit-later": (70, 80), "spared": None}
        for node, times in faults.items():
            Node(h, node, 1)
            h.samples(0, (30, 51, 90), node=node)
            if times:
                h.fault("partition", node, *times)
        result = h.only("unaccounted_gpu_use")
        assert column(result, "node", "pod") == [("healed", None), ("hit-later", None), ("spared", None)]
        assert result.set_aside[0].subjects == ["faulty"]

    def test_nodes_whose_gpus_cannot_be_counted_are_left_out(self, h):
        Node(h, "no-plugin", 0)
        Node(h, "mig", 1)
        selected = ["n0", "no-plugin", "mig"]
        h.manifest["cluster"] = UsersCluster(site=Site(context="c"), server="", identity="", nodes=selected)
        Pod(h, 1, "team", "slice", 0, {}, asking(**{"nvidia.com/mig-1g.5gb": 1})).run(1, "mig")
        Pod(h, 1, "team", "web", 0, {}).run(1, "n0")
        for node in (*selected, "n1"):
            h.samples(0, (30, 50, 90), node=node)
        result = h.only("unaccounted_gpu_use")
        assert (column(result, "node"), result.examined) == (["n0"], 20)

    def test_a_pod_that_was_deleted_by_force_may_work_on_for_its_grace_period(self, h):
        [forced], [exited] = h.ran("forced", 1).pods, h.ran("exited", 1, until=20, node="n1").pods
        forced.delete(20, grace=0).gone(20)
        h.samples(0, (1, 50, 90, forced))
        h.samples(0, (1, 50, 90, exited), node="n1")
        assert column(h.only("unaccounted_gpu_use"), "node", "pod") == [("n1", "storm-a/exited-0"), ("n1", None)]

    def test_a_pod_may_use_only_as_many_as_it_holds(self, h):
        [greedy], _ = h.ran("greedy", 1).pods, h.ran("robbed", 1)
        h.samples(0, (1, 100, 90, greedy))
        h.samples(1, (40, 61, 90, greedy))
        assert column(h.only("unaccounted_gpu_use"), "pod", "from_s", "to_s", "gpus_used", "gpus_held") == [
            ("storm-a/greedy-0", 40, 60, 2, 1)
        ]

    def test_gpus_that_are_each_used_briefly_add_up_only_if_they_overlap(self, h):
        for node, second in (("n0", 33), ("n1", 40)):
            h.samples(0, (30, 35, 90), node=node)
            h.samples(1, (second, second + 5, 90), node=node)
        assert column(h.only("unaccounted_gpu_use"), "node", "from_s", "to_s") == [("n0", 30, 37)]


class TestErrors:
    def test_each_xid_is_reported_and_a_lost_gpu_once(self, h):
        h.samples(0, (0, 5, 0), ecc_uncorrected=1)
        h.samples(0, (5, 9, 0), ecc_uncorrected=3)
        for at in (10, 20):
            h.event(at, "xid", 79)
            h.event(at + 1, "lost", gpu=1)
        assert column(h.only("gpu_errors"), "t_s", "error") == [
            (5, "2 uncorrected ECC errors"),
            (10, "xid 79"),
            (11, "lost"),
            (20, "xid 79"),
        ]

    def test_what_is_not_counted_is_noted(self, h):
        h.samples(0, (0, 5, 0))
        h.samples(1, (0, 5, 0), source="simulated")
        h.event(1, "earlier-xid", 79)
        h.event(2, "xid", 31)
        h.event(3, "stalled")
        result = h.only("gpu_errors")
        assert (result.verdict, result.examined) == ("pass", 1)
        assert set(result.reason.replace("not counted: ", "").split("; ")) == {
            "2 GPUs gave no samples",
            "earlier-xid 79, from before the first sample",
            "xid 31, of an application",
        }
