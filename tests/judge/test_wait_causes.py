"""What a job waited for, and who held that."""

import random

import pytest

from tests.judge.history import GPU, History, Node, Thing, asking
from tests.judge.test_gpu_parts import share

MAIN = """
    SELECT cause, quota, resource, arg_max(holder, to_s - from_s) FROM wait_causes WHERE job = '{}'
    GROUP BY ALL ORDER BY sum(to_s - from_s) DESC LIMIT 1
"""


def main(h, job="x"):
    [found] = h.sql(MAIN.format(job))
    return tuple(each for each in found if each)


def split(h):
    rows = h.sql("SELECT cause, from_s, to_s, holder FROM wait_causes WHERE job = 'x' AND to_s > from_s + 2")
    return [(cause, pytest.approx(a, abs=1), pytest.approx(b, abs=1), holder) for cause, a, b, holder in rows]


def test_an_empty_history_has_no_causes(h):
    assert h.sql("FROM wait_causes", "FROM wait_holders") == [[], []]


@pytest.mark.parametrize(
    ("held", "found"),
    [((8, 7), ("capacity", GPU, "on-n0")), ((5, 6), ("fragmentation", GPU, "on-n1")), ((4, 8), ("unknown",))],
)
def test_gpus_are_short_or_scattered_or_there(h, held, found):
    for node, gpus in zip(h.nodes, held, strict=True):
        h.ran(f"on-{node}", gpus=gpus, node=node)
    h.waiting("x", 10, gpus=4)
    assert main(h) == found


def test_the_holder_of_a_gangs_last_node_is_the_one_that_spoils_it(tmp_path):
    h = History(tmp_path / "run", dict.fromkeys(["n0", "n1", "n2", "n3"], 8))
    h.ran("whole", gpus=8)
    h.ran("crumb", node="n1")
    h.ran("other-crumb", 1, node="n2")
    h.ran("x", 10, gpus=8, pods=2, start=90, node="n3")
    assert main(h) == ("fragmentation", GPU, "crumb")


def test_cpu_can_be_what_is_short_while_gpus_are_free(h):
    h.ran("gpus", gpus=6)
    for node in h.nodes:
        h.ran(f"cores-{node}", gpus=0, cpu_milli=95_000 - 1000 * (node == "n0"), node=node)
    h.waiting("x", 10, cpu_milli=8000)
    assert main(h) == ("capacity", "cpu", "cores-n1")


def test_only_the_nodes_that_it_may_use_have_holders(h):
    h.nodes["n1"].patch(0, spec={"taints": [{"key": "old", "value": "yes", "effect": "NoSchedule"}]})
    h.ran("here", gpus=2)
    h.ran("elsewhere", gpus=1, node="n1")
    h.waiting("x", 10, gpus=7)
    assert h.sql("SELECT DISTINCT holder, detail FROM wait_causes WHERE job = 'x'") == [
        ("here", "n1 had room, but the taint old=yes kept it off")
    ]


@pytest.mark.parametrize(("plan", "cause"), [({"models": ["A100"]}, "taint or selector"), ({"gpus": 9}, "capacity")])
def test_a_job_that_no_node_could_take_has_no_holder(h, plan, cause):
    h.ran("bystander", gpus=8)
    h.waiting("x", 10, **plan)
    assert main(h) == (cause,)


def test_a_wait_is_split_by_time_and_a_node_that_joins_ends_a_cause(h):
    h.ran("first", gpus=8, until=40)
    h.ran("second", gpus=8, node="n1")
    h.fault("node-drain", "n0", 40, 72)
    h.nodes["n0"].patch(40, spec={"unschedulable": True})
    Node(h, "n2", 8, at=72)
    h.ran("x", 8, gpus=8, start=72, node="n2")
    assert split(h) == [("capacity", 8, 40, "first"), ("fault", 40, 72, "node-drain-1")]


@pytest.mark.parametrize(("earlier", "found"), [(0, ("fault", "node-loss-1")), (1, ("capacity", GPU, "hog"))])
def test_a_lost_node_is_to_blame_only_for_the_jobs_that_it_would_have_taken(h, earlier, found):
    h.ran("hog", gpus=8)
    h.fault("node-loss", "n1", 1)
    h.nodes["n1"].down(2)
    for number in range(earlier):
        h.waiting(f"earlier-{number}", 5, gpus=8)
    h.waiting("x", 10, gpus=8)
    assert main(h) == found


@pytest.mark.parametrize(("gpus", "found"), [(1, ("fault", "controller-kill-1")), (8, ("capacity", GPU, "on-n0"))])
def test_a_dead_scheduler_is_to_blame_only_while_there_is_room(h, gpus, found):
    for node in h.nodes:
        h.ran(f"on-{node}", gpus=gpus, node=node)
    h.fault("controller-kill", "kube-scheduler-0", 5)
    h.job("x", 10).pod()
    assert main(h) == found


def test_a_resource_quota_and_then_the_job_controllers_backoff(h):
    h.quota(4, 4).patch(40, status={"used": {f"requests.{GPU}": "0"}})
    h.ran("hog", gpus=4, until=40)
    h.ran("stranger", gpus=8, tenant="b", node="n1")
    job = h.job("x", 8)
    said = {"reason": "FailedCreate", "message": "exceeded quota", "involvedObject": {"uid": job.object.uid}}
    Thing(h, 8, "Event", "storm-a", "e", **said)
    job.pod(60).run(60)
    assert split(h) == [("quota", 8, 40, "hog"), ("backoff", 40, 60, None)]


def test_a_node_that_a_fault_deleted_stays_its_doing(h):
    h.fault("node-loss", "n1", 5, 5.1)
    h.nodes["n1"].patch(0, metadata={"labels": {"nvidia.com/gpu.product": "A100"}}).gone(5)
    h.waiting("x", 10, models=["A100"])
    assert main(h) == ("fault", "node-loss-1")


def test_a_victim_that_is_slow_to_stop_comes_before_a_bystander(h):
    h.ran("bystander", gpus=8)
    h.ran("victim", 1, gpus=8, node="n1").pods[0].disrupt(10, "PreemptionByScheduler").delete(10).exit(40, 143)
    h.ran("x", 10, gpus=8, start=40, node="n1")
    assert main(h) == ("capacity", GPU, "victim")


def test_a_new_leader_that_is_at_work_ends_the_faults_part(h):
    h.fault("controller-kill", "kube-scheduler-0", 5)
    h.job("x", 10).pod()
    h.write(30, "kube-scheduler-1", "pods")
    assert [each[:3] for each in split(h)] == [("fault", 10, 30), ("unknown", 30, 100)]


@pytest.mark.parametrize(("held", "found"), [(8, ("capacity", GPU, "hog")), (4, ("unknown",))])
def test_a_leader_and_its_workers_need_room_together(kai, held, found):
    kai.queue("a", 99)
    kai.ran("hog", gpus=held)
    job = kai.job("x", 10, gpus=4, pods=3, template="work")
    kai.changes[-1][2]["spec"].pop("template")
    for gpus in (6, 4, 4):
        job.plan["spec"] = asking(gpus)
        job.pod().unschedulable(10)
    assert main(kai) == found


@pytest.mark.parametrize(("wanted", "found"), [(0.6, "fragmentation"), (0.4, "unknown")])
def test_a_share_must_fit_into_one_gpu(kai, wanted, found):
    kai.queue("a", 99)
    kai.ran("whole", gpus=8, node="n1")
    kai.ran("most", gpus=6)
    for index in range(2):
        share(kai, f"s{index}", 1, 0.6, f"g{index}")
    share(kai, "x", 2, wanted).unschedulable(2)
    assert main(kai)[0] == found


class TestKueue:
    def test_what_a_queue_does_not_lend_is_in_nobodys_way(self, k):
        k.queue("a", 4)
        k.queue("b", 8, lend=0)
        k.queue("c", 4)
        k.job("private", gpus=8, tenant="b").start(0)
        k.job("lender", gpus=4, tenant="c").start(0, "n1")
        k.job("x", 10, gpus=6)
        assert main(k) == ("quota", "Cohort all", GPU, "lender")

    def test_its_own_queue_is_full(self, k):
        k.queue("a", 4, cohort=None)
        k.queue("b", 12, cohort=None)
        k.job("hog", gpus=4).start(0)
        k.job("stranger", gpus=8, tenant="b").start(0, "n1")
        k.job("x", 10)
        assert main(k) == ("quota", "ClusterQueue storm-a", GPU, "hog")

    def test_a_borrower_holds_its_quota_and_not_a_larger_job_within_its_own(self, k):
        for tenant, quota in ("a", 2), ("b", 2), ("c", 8):
            k.queue(tenant, quota)
        k.job("borrower", gpus=4, tenant="b").start(0)
        k.job("larger", gpus=8, tenant="c").start(0, "n1")
        k.job("x", 10, gpus=2)
        assert main(k) == ("quota", "Cohort all", GPU, "borrower")

    @pytest.mark.parametrize(("lend", "found"), [(1, ("quota", "Cohort all", GPU, "own")), (2, ("unknown",))])
    def test_only_what_is_lent_can_be_borrowed(self, k, lend, found):
        k.queue("a", 2)
        k.queue("b", 8, lend=lend)
        k.job("own", gpus=2).start(0)
        k.job("x", 10, gpus=2)
        assert main(k) == found

    def test_a_quota_of_cpu(self, k):
        k.queue("a", 16, cohort=None, cpu="8")
        k.job("gpus", gpus=8).start(0)
        k.job("cores", cpu_milli=8000).start(0, "n1")
        k.job("x", 10, cpu_milli=1000)
        assert main(k) == ("quota", "ClusterQueue storm-a", "cpu", "cores")

    @pytest.mark.parametrize(("strict", "found"), [(True, ("job ahead", "big")), (False, ("unknown",))])
    def test_a_job_ahead_blocks_only_a_strict_queue(self, k, strict, found):
        k.queue("a", 8, strict=strict)
        k.job("hog", gpus=4).start(0)
        k.job("big", 2, gpus=8)
        k.job("between", 5)
        k.job("x", 10)
        assert main(k) == found

    def test_quota_and_then_an_admission_check(self, k):
        k.queue("a", 1)
        k.job("hog").start(0).succeed(40)
        job = k.job("x", 8)
        job.workload.reserve(40).answer(40, "Pending").answer(70, "Ready").admit(70)
        job.pod(70).run(70)
        assert split(k) == [("quota", 8, 40, "hog"), ("admission check", 40, 70, "scan")]

    def test_quota_that_a_dead_kueue_does_not_release_is_the_faults(self, k):
        k.queue("a", 1)
        k.job("hog").start(0).pods[0].exit(40)
        k.fault("controller-kill", "kueue-0", 20)
        k.job("x", 8)
        assert split(k) == [("quota", 8, 40, "hog"), ("fault", 40, 100, "controller-kill-1")]

    def test_a_flavor_whose_taint_it_does_not_tolerate(self, k):
        k.queue("a", 8)
        k.flavor.patch(0, spec={"nodeTaints": [{"key": "spot", "effect": "NoSchedule"}]})
        k.job("x", 10)
        assert main(k)[0] == "taint or selector"


def test_volcano_has_a_capability(v):
    v.queue("a", 4)
    v.job("hog", gpus=4).enqueue().pod().run(0)
    v.job("x", 10)
    assert main(v) == ("quota", "Queue storm-a", GPU, "hog")


def test_kai_has_a_limit(kai):
    kai.queue("a", 4, 4)
    kai.ran("hog", gpus=4)
    kai.waiting("x", 10)
    assert main(kai) == ("quota", "Queue storm-a", GPU, "hog")


@pytest.mark.parametrize("seed", range(3))
def test_the_parts_cover_each_wait_exactly_once(h, seed):
    draws = random.Random(seed)
    for number in range(20):
        due = draws.uniform(0, 60)
        start = due + draws.choice([0.2, 1.1, draws.uniform(0, 30)])
        h.ran(
            f"j{number}", due, start, start + draws.uniform(1, 9), draws.choice(["n0", "n1"]), gpus=draws.randint(1, 8)
        )
    uncovered, seams = h.sql(
        """SELECT job FROM waits w WHERE abs(wait_s - (
            SELECT coalesce(sum(to_s - from_s), 0) FROM wait_causes c WHERE c.job = w.job)) > 1e-6""",
        "FROM wait_causes QUALIFY from_s <> lag(to_s) OVER (PARTITION BY job ORDER BY from_s)",
    )
    assert uncovered == seams == []
