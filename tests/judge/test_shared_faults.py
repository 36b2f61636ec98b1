"""Faults on a user's cluster, which shows no audit log, and where other people's work is no part of the verdict."""

import pytest

from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import Pod, Thing, asking

FAILOVERS = "SELECT injected_s, needed_s, decided_s FROM failovers"


@pytest.fixture(autouse=True)
def our_namespace(monkeypatch):
    """The stories' namespace, storm-a, stands for one that has the run's prefix."""
    monkeypatch.setattr("stormgpu.judge.database.prefix_of", lambda run_id: "storm")


def share(h, nodes=None):
    h.manifest["cluster"] = UsersCluster(site=Site(context="c"), server="", identity="", nodes=nodes)
    h.manifest["simulated_nodes"] = False


def their_pod(h, at, name, gpus=1, **metadata):
    return Pod(h, at, "team", name, gpus, {}, **metadata)


def their_job(h, at, name):
    return Thing(h, at, "Job", "team", name, spec={"parallelism": 1, "completions": 1, "template": {"spec": asking(1)}})


def owned_by(job):
    return {"ownerReferences": [{"kind": "Job", "name": job.name, "uid": job.uid}]}


class TestFailovers:
    def test_a_decision_is_known_by_its_effect_once_the_fault_is_confirmed(self, h):
        share(h)
        h.fault("partition", "kube-scheduler-0", 10, 30, steps=("injected", "healed", "restored"))
        h.rows["fault_steps"].append((12, "partition-1", "confirmed", ["kube-scheduler-0"], ""))
        h.job("by-the-old-leader", 10).pod().run(11)
        h.job("x", 13).pod().run(20)
        assert h.sql(FAILOVERS) == [(10, 13, 20)]

    def test_their_work_is_nothing_to_decide(self, h):
        share(h)
        for replica in ("kube-scheduler-0", "controller-manager-0", "apiserver-0"):
            h.fault("controller-kill", replica, 10, 12)
        h.ran("ours", 1, until=2)
        their_pod(h, 11, "unanswered")
        their_pod(h, 3, "placed-late").unschedulable(3).run(99)
        their_pod(h, 3, "never-placed").unschedulable(3)
        their_job(h, 11, "with-no-pod")
        their_pod(h, 3, "done-0", **owned_by(their_job(h, 3, "done"))).run(3).exit(20)
        assert h.sql(FAILOVERS) == []

    def test_room_on_a_node_that_the_run_may_not_use_is_nothing_to_decide(self, h):
        share(h, nodes=["n0"])
        h.ran("stays", 1, gpus=8)
        their_pod(h, 1, "leaves", gpus=8).run(1, "n1").exit(20)
        h.waiting("x", 2)
        h.fault("controller-kill", "kube-scheduler-0", 10, 12)
        assert h.sql(FAILOVERS) == []

    def test_kueue_neither_owes_their_workloads_nor_decides_that_a_deleted_jobs_is_gone(self, k):
        share(k)
        k.queue("a", 8)
        k.fault("controller-kill", "kueue-0", 10)
        done = their_job(k, 1, "done").patch(12, status={"conditions": [{"type": "Complete", "status": "True"}]})
        pod_sets = [{"name": "main", "count": 1, "template": {"spec": asking(1)}}]
        Thing(k, 1, "Workload", "team", "job-done", metadata=owned_by(done), spec={"podSets": pod_sets})
        deleted = k.job("deleted", 1)
        deleted.object.gone(20)
        deleted.workload.gone(20)
        k.job("x", 15, sent=False).request(15, "refused", 500)
        assert k.sql(FAILOVERS) == [(10, 15, None)]


def test_their_pods_on_a_dead_node_are_neither_displaced_nor_judged(h):
    share(h)
    h.fault("partition", "n1", 10, 60)
    h.nodes["n1"].down(16).up(60)
    h.job("ours", 1).pod().run(1, "n1").ready(1).evict(20)
    h.ran("ours-elsewhere", 30)
    their_pod(h, 1, "stays-ready").run(1, "n1").ready(1).evict(50)
    their_pod(h, 30, "bound-there").bind(31, "n1")
    assert h.sql("SELECT pod FROM displaced") == [("ours-0",)]
    results = [h.only(name) for name in ("no_bind_to_dead_node", "no_ready_on_dead_node")]
    assert [(each.verdict, each.examined) for each in results] == [("pass", 1), ("pass", 1)]
