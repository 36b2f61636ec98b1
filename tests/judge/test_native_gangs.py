"""The checks, on kube-scheduler's own PodGroups."""

import pytest

from tests.judge.history import History, Job, Thing, column, groups_of, outcome
from tests.judge.victims import findings, take


class Gang(Job):
    def spec(self):
        return super().spec() | ({"schedulingGroup": {"podGroupName": self.name}} if self.size > 1 else {})

    def appear(self, at):
        if self.size > 1:
            spec = {"schedulingPolicy": {"gang": {"minCount": self.plan["min_pods"] or self.size}}}
            spec["disruptionMode"] = {self.plan.get("mode", "all"): {}}
            self.group = Thing(self.history, at, "PodGroup", self.namespace, self.name, spec=spec)
        return super().appear(at)

    def wait(self):
        for _ in range(self.size):
            self.pod().unschedulable(self.due)
        return self

    def run(self, at, *nodes):
        for node in nodes:
            self.pod().run(at, node)
        return self


class GangHistory(History):
    scheduler, promises, job_type, groups = "kube-gang", ("preemption", "gang"), Gang, groups_of("kube-gang")

    def __init__(self, path):
        super().__init__(path)
        self.manifest["watched"] = ["Job", "Pod", "Node", "Event", "ResourceQuota", "Lease", "PodGroup"]


@pytest.fixture
def g(tmp_path):
    return GangHistory(tmp_path / "run")


class TestWaiting:
    @pytest.mark.parametrize(("plan", "expected"), [({}, "pass"), ({"min_pods": 2}, "fail"), ({"gpus": 2}, "fail")])
    def test_a_gang_is_stuck_only_if_all_that_it_needs_fits(self, g, plan, expected):
        g.ran("fills", gpus=8, node="n1")
        g.job("gang", 5, **{"gpus": 4, "pods": 3} | plan).wait()
        assert g.only("no_stuck_jobs").verdict == expected

    @pytest.mark.parametrize(("beside", "expected"), [(False, "inconclusive"), (True, "pass")])
    def test_parts_of_gangs_that_fill_a_quota_are_no_pass(self, g, beside, expected):
        g.quota(8, 8)
        for name in ("one", "other"):
            g.job(name, 5, gpus=4 - beside, pods=2).pod().unschedulable(5)
        if beside:
            g.ran("will-end", gpus=2)
        assert g.only("no_stuck_jobs").verdict == expected

    def test_one_whose_podgroup_is_gone_is_not_the_schedulers_to_start(self, g):
        g.job("gang", 5, pods=2).wait().group.gone(6)
        assert g.only("no_stuck_jobs").verdict != "fail"

    @pytest.mark.parametrize(("rank", "expected"), [("high", True), ("low", False)])
    def test_it_preempts_when_that_makes_room_for_all(self, g, rank, expected):
        g.job("fills", gpus=8, pods=2, priority="low").run(1, "n0", "n1")
        g.job("gang", 5, gpus=8, pods=2, priority=rank).wait()
        assert (g.only("preemption_timely").verdict == "fail") == expected

    def test_it_preempts_nobody_for_part_of_itself(self, g):
        g.ran("low", gpus=8, priority="low")
        g.ran("high", gpus=8, priority="high", node="n1")
        g.job("gang", 5, gpus=8, pods=2, priority="high").wait()
        assert g.only("preemption_timely").verdict != "fail"


class TestWholeness:
    def test_it_is_bound_whole(self, g):
        g.job("half", pods=2).run(1, "n0").pod()
        assert column(g.only("gang_all_or_nothing"), "job") == ["half"]

    def test_it_is_preempted_whole_but_may_lose_a_pod(self, g):
        g.job("crashed", pods=2).run(1, "n0", "n1").pods[0].exit(10, 137)
        g.job("halved", pods=2).run(1, "n0", "n1").pods[0].preempt(10)
        found = findings(g.only("gang_all_or_nothing"))
        assert (found["halved"], found["crashed"][:7]) == ("partly bound to the end", "excused")

    def test_a_broken_gang_is_bound_and_preempted_whole_again(self, g):
        rebound, halved, racing = (g.job(name, pods=4).run(1, *["n0"] * 4) for name in ("rebound", "halved", "racing"))
        for pod in (*rebound.pods[:3], halved.pods[0], racing.pods[0]):
            pod.exit(10, 137)
        rebound.run(30, "n1")
        halved.pods[1].preempt(30)
        racing.pods[1].exit(29, 137)
        racing.run(30, "n1")
        assert column(g.only("gang_all_or_nothing"), "job", "from_s") == [("halved", 30), ("rebound", 30)]

    @pytest.mark.parametrize(
        ("mode", "taken", "expected"), [("all", 1, "fail"), ("all", 4, "kept"), ("single", 1, "kept")]
    )
    def test_one_with_pods_to_spare_goes_whole_if_it_asked_to(self, g, mode, taken, expected):
        for pod in g.job("x", pods=4, min_pods=2, mode=mode).run(1, *["n0"] * 4).pods[:taken]:
            pod.preempt(30)
        assert outcome(g.only("gang_all_or_nothing")) == expected


class TestVictims:
    @pytest.mark.parametrize(("mode", "spare"), [("all", []), ("single", ["pod low-1 could have stayed on n1"])])
    def test_a_group_that_goes_as_one_is_one_victim(self, g, mode, spare):
        g.ran("beside", gpus=4, priority="high")
        low = g.job("low", gpus=4, pods=2, priority="low", mode=mode).run(1, "n0", "n1")
        high = g.job("high", 25, gpus=2, pods=2, priority="high")
        for pod, node in zip(low.pods, ("n0", "n1"), strict=True):
            take(pod, 30, high.group)
            high.pod().patch(30, status={"nominatedNodeName": node}).run(31, node)
        assert column(g.only("preemption_minimal"), "problem") == spare

    @pytest.mark.parametrize(("gpus", "expected"), [(6, "kept"), (4, "fail")])
    def test_its_pods_on_one_node_are_in_the_way_together(self, g, gpus, expected):
        low = g.job("low", gpus=2, pods=2, priority="low").run(1, "n0", "n0")
        high = g.job("high", 25, gpus=gpus, priority="high").pod()
        for pod in low.pods:
            take(pod, 30, high)
        high.run(31)
        assert outcome(g.only("preemption_minimal")) == expected

    def test_the_preemptor_is_known_by_its_podgroup(self, g):
        high = g.job("high", 25, gpus=8, pods=2, priority="high").wait()
        take(g.ran("low", gpus=8, priority="low").pods[0], 30, high.group)
        assert g.sql("SELECT job, preemptor, preemptor_uid FROM evictions") == [("low", "high", None)]

    def test_a_single_pod_is_known_by_the_message(self, g):
        high, low = g.job("high", 25, priority="high").pod(), g.ran("low", priority="low").pods[0]
        said = {"reason": "Preempted", "message": f"Preempted by pod {high.uid} on node n0"}
        Thing(g, 30, "Event", low.namespace, "e", involvedObject={"uid": low.uid}, **said)
        low.preempt(30)
        assert g.sql("SELECT job, preemptor FROM evictions") == [("low", "high")]
