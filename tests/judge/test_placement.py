"""Gangs, priorities, topology and outcomes, on kube-scheduler."""

import pytest

from stormgpu.spec.policies import Tenant
from tests.judge.history import Node, Thing, check, column
from tests.judge.queues import DraHistory, KueueHistory, VolcanoHistory

PROMISED = [
    "no_pod_before_admission",
    "answers_honoured",
    "device_exclusive",
    "gang_all_or_nothing",
    "priority_order",
    "preemption_justified",
    "no_preemption_loop",
    "eviction_completes",
    "topology_respected",
]


@pytest.mark.parametrize("story", [KueueHistory, VolcanoHistory, DraHistory])
def test_with_no_jobs_none_of_them_passes(tmp_path, story):
    results = story(tmp_path / "run").judge(*map(check, PROMISED), check("outcome", min=0))
    assert {results[name].verdict for name in [*PROMISED, "outcome"]} == {"inconclusive"}


def test_what_kube_scheduler_does_not_promise_is_left_out(h):
    h.job("half", pods=2).pod().run(1)
    assert not set(PROMISED) & set(h.judge())


class TestGangs:
    def judge(self, h):
        return h.judge(check("gang_all_or_nothing"))["gang_all_or_nothing"]

    def test_two_half_gangs_are_a_deadlock(self, h):
        for name, node in (("x", "n0"), ("y", "n1")):
            job = h.job(name, pods=2, gpus=8)
            job.pod().run(1, node)
            job.pod().unschedulable(1)
        assert [(row["job"], row["pods_bound"], row["problem"][:8]) for row in self.judge(h).rows] == [
            ("x", 1, "deadlock"),
            ("y", 1, "deadlock"),
        ]

    @pytest.mark.parametrize(("second", "verdict"), [(11, "pass"), (11.1, "fail")])
    def test_it_has_a_short_time_to_become_whole(self, h, second, verdict):
        job = h.job("x", pods=2)
        job.pod().run(1).exit(20)
        job.pod().run(second).exit(50)
        assert self.judge(h).verdict == verdict

    def test_the_time_of_a_fault_does_not_count(self, h):
        job = h.job("x", pods=2)
        job.pod().run(1)
        job.pod().run(1, "n1").evict(12)
        h.fault("node-drain", "n1", 10, 40)
        job.pod(40).run(45)
        assert self.judge(h).verdict == "pass"

    @pytest.mark.parametrize("fault", [("node-loss", "n1", 5), ("node-flap", "n1", 99, 99.5)])
    def test_a_fault_excuses_only_its_own_time(self, h, fault):
        h.job("x", pods=2).pod().run(1)
        h.fault(*fault)
        assert self.judge(h).verdict == "fail"

    def test_a_gang_that_was_never_bound_is_no_evidence(self, h):
        h.job("x", pods=2, gpus=9).pod().unschedulable(1)
        assert self.judge(h).verdict == "inconclusive"

    def test_half_a_gang_just_before_the_end_is_in_doubt(self, h):
        h.job("x", pods=2).pod().run(95)
        assert self.judge(h).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("high", "verdict"),
    [
        ({"due": 10}, "fail"),
        ({"due": 10, "gpus": 2}, "pass"),
        ({"due": 10, "models": ["B200"]}, "pass"),
        ({"due": 10, "cpu_milli": 1}, "pass"),
        ({"due": 16}, "inconclusive"),
    ],
)
def test_a_job_may_pass_only_higher_ones_that_need_more_or_have_just_come(h, high, verdict):
    h.waiting("high", priority="high", **high)
    h.ran("low", 20, priority="low")
    assert h.judge(check("priority_order"))["priority_order"].verdict == verdict


def test_a_higher_job_that_goes_first_is_evidence_of_order(h):
    h.ran("low", 0, start=20.5, priority="low")
    h.ran("high", 0, start=20, priority="high")
    assert h.judge(check("priority_order")).of("priority_order") == [("pass", 0)]


@pytest.mark.parametrize(("victim", "verdict"), [("low", "pass"), ("high", "fail")])
def test_a_victim_must_rank_below_the_preemptor_that_its_event_names(h, victim, verdict):
    pod = h.job("victim", priority=victim).pod().run(1)
    preemptor = h.job("preemptor", 9, priority="high").pod().run(11)
    Thing(
        h,
        10,
        "Event",
        "storm-a",
        "e",
        reason="Preempted",
        involvedObject={"uid": pod.uid},
        related={"uid": preemptor.uid},
    )
    pod.preempt(10)
    results = h.judge(check("preemption_justified"), check("eviction_completes"), check("no_preemption_loop"))
    assert results["preemption_justified"].verdict == verdict
    assert (results["eviction_completes"].verdict, results["no_preemption_loop"].verdict) == ("pass", "pass")


def test_models_racks_and_nodes(h):
    for name, rack in (("r0", "a"), ("r1", "a"), ("r2", "b")):
        Node(h, name, 8, "A100", rack)
    for name, topology, nodes in [("racked", "rack", "r0 r1"), ("spread", "rack", "r1 r2"), ("split", "node", "r0 r1")]:
        job = h.job(name, pods=2, topology=topology)
        for node in nodes.split():
            job.pod().run(1, node)
    moved = h.job("moved", pods=1, topology="rack")
    moved.pod().run(1, "r0").evict(2)
    moved.pod(3).run(3, "r2")
    h.ran("wrong", 4, models=["H100"], node="r0")
    h.ran("right", 4, models=["H100", "B200"])
    assert column(h.judge(check("topology_respected"))["topology_respected"], "job") == ["split", "spread", "wrong"]


@pytest.mark.parametrize(
    ("ended", "least", "verdict"),
    [("settled", 0.5, "pass"), ("settled", 0.6, "fail"), ("timeout", 0.75, "inconclusive"), ("timeout", 0.8, "fail")],
)
def test_an_outcome_that_a_timeout_left_open_decides_nothing(h, ended, least, verdict):
    h.manifest["ended"] = ended
    h.ran("a", until=2)
    h.ran("b", until=2)
    h.job("failed").fail(3)
    h.ran("unfinished")
    assert h.judge(check("outcome", min=least)).of("outcome") == [(verdict, 0.5)]


def test_a_quota_with_unlimited_borrowing_is_no_limit_to_check(h):
    h.tenants["a"] = Tenant(quota=4, borrow=None)
    h.ran("x")
    assert "quota_respected" not in h.judge()


def test_a_heavy_tenant_that_gets_nothing_is_wronged(h):
    h.tenants = {"light": Tenant(weight=1), "heavy": Tenant(weight=3)}
    for node in ("n0", "n1"):
        h.ran(f"light-{node}", gpus=8, tenant="light", node=node)
        h.waiting(f"heavy-{node}", gpus=8, tenant="heavy")
    assert h.judge(check("fairness", min=0.9)).of("fairness") == [("fail", 0.5)]


def test_fairness_goes_by_weight(h):
    h.tenants = {"a": Tenant(weight=1), "b": Tenant(weight=3)}
    for tenant, gpus in (("a", 2), ("b", 6)):
        h.ran(f"{tenant}-runs", tenant=tenant, gpus=gpus)
        h.waiting(f"{tenant}-waits", tenant=tenant, gpus=8)
    assert h.judge(check("fairness", min=1)).of("fairness") == [("pass", 1)]
