"""Kueue on a user's cluster, where it has other people's jobs too."""

import pytest

from stormgpu.rundir.manifest import Recorded, UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import column


@pytest.fixture(autouse=True)
def users_cluster(k, monkeypatch):
    """The stories' namespace, storm-a, stands for one that has the run's prefix."""
    monkeypatch.setattr("stormgpu.judge.database.prefix_of", lambda run_id: "storm")
    k.manifest["cluster"] = UsersCluster(site=Site(context="prod"), server="", identity="")


def theirs(k, name, at=0, **plan):
    """A job of the namespace `team`, which is in no plan."""
    job = k.job(name, at, sent=False, **plan)
    k.plan["jobs"].pop()
    job.namespace, job.labels = "team", {}
    job.appear(at).object.patch(at, spec={"suspend": True})
    owner = {"kind": "Job", "name": name, "uid": job.object.uid}
    next(body for _, thing, body in k.changes if thing is job.workload)["metadata"]["ownerReferences"] = [owner]
    return job


@pytest.mark.parametrize("name", ["admission_kept", "answers_honoured", "no_pod_before_admission"])
def test_a_run_answers_only_for_its_own_jobs(k, name):
    for job in (k.job("ours"), theirs(k, "other")):
        job.pod(1)
        job.workload.reserve(10).answer(11, "Rejected").admit(12).release(40)
    result = k.only(name)
    assert (set(column(result, "job")), result.examined) == ({"ours"}, 1)


def test_what_was_reserved_before_the_run_counts_toward_the_total_and_is_not_itself_judged(k):
    k.queue("a", 2)
    k.job("earlier", gpus=3).workload.reserve(0)
    k.job("x", 5).workload.reserve(5)
    assert column(k.only("quota_respected"), "charged", "total") == [("x", 4)]


def test_their_job_waits_while_it_wants_admission_as_far_as_that_was_seen(k):
    k.manifest["recording"] = Recorded(schedulers=["kueue"])
    theirs(k, "waiting", 5).workload.reserve(10).answer(10, "Pending")
    theirs(k, "admitted", 5).workload.reserve(10).admit(15)
    theirs(k, "deleted", 5).workload.gone(20)
    theirs(k, "evicted-unheard", 5).workload.reserve(10).admit(10).evict(45).release(45)
    k.gap("Workload", 40, 50)
    assert k.sql("SELECT job, from_s, to_s FROM waits ORDER BY ALL") == [
        ("team/admitted", 5, 15),
        ("team/deleted", 5, 20),
        ("team/evicted-unheard", 5, 10),
        ("team/evicted-unheard", 50, None),
        ("team/waiting", 5, None),
    ]
