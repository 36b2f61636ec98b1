"""gang_all_or_nothing: what is a gang, when it is partly bound, and what excuses that."""

import pytest

from tests.judge.history import column
from tests.judge.standings import OURS, share, standings, theirs

CHECK = "gang_all_or_nothing"


def bind(job, *times):
    """A pod for each time. It is made with the job, and stays unbound for None."""
    pods = [job.pod() for _ in times]
    return [pod if at is None else pod.run(at) for pod, at in zip(pods, times, strict=True)]


def enlarge(job, at, size):
    job.object.patch(at, spec={"minAvailable": size})
    return job


def test_only_jobs_of_several_pods_that_were_given_room_are_evidence(h):
    bind(h.job("gang", pods=2), 1, 1)
    bind(h.job("bare-pods", pods=2, kind="Pod"), 1, 1)
    bind(h.job("never-bound", pods=2), None, None)
    bind(h.job("single"), 1)
    result = h.only(CHECK)
    assert (result.verdict, result.examined) == ("pass", 2)


def test_a_pod_that_succeeded_still_counts_toward_its_gang_and_one_that_failed_does_not(h):
    bind(h.job("succeeded", pods=2), 1, 1)[0].exit(10)
    bind(h.job("failed", pods=2), 1, 1)[0].exit(10, 1)
    for pod in bind(h.job("all-failed", pods=2), 1, 1):
        pod.exit(10, 1)
    bind(h.job("late", pods=3), 20, 25, 40)
    assert column(h.only(CHECK), "job", "pods_bound", "pods_needed", "from_s", "to_s", "problem") == [
        ("failed", 1, 2, 10, None, "partly bound to the end"),
        ("late", 2, 3, 20, 40, "partly bound for too long"),
    ]


def test_a_gang_that_has_only_just_begun_is_no_party_to_a_deadlock(h):
    bind(h.job("stuck", pods=2), 1, None)
    bind(h.job("just-begun", pods=2), 95, None)
    result = h.only(CHECK)
    assert standings(result) == {"stuck": "fail", "just-begun": "unjudged"}
    assert column(result, "problem") == ["partly bound to the end"]


def test_what_excuses_part_of_a_gang(h):
    jobs = {name: h.job(name, pods=2) for name in ("gives-up-pods", "orphaned", "deleted", "untouched")}
    for job in jobs.values():
        bind(job, 1, 1)[0].exit(10, 1)
    jobs["gives-up-pods"].object.patch(10, status={"failedIndexes": "0"})
    h.edit(9, "delete", "Job/orphaned", propagation="Orphan")
    h.edit(9, "delete", "Job/deleted")
    faulted = h.job("faulted", pods=2)
    faulted.pod().run(1, "n1")
    faulted.pod().run(30)
    h.fault("node-drain", "n1", 5, 25)
    assert standings(h.only(CHECK)) == {
        "gives-up-pods": "excused",
        "orphaned": "excused",
        "faulted": "excused",
        "deleted": "fail",
        "untouched": "fail",
    }


def test_a_saturated_machine_may_make_a_gang_slow_but_not_leave_it_stuck(h):
    h.manifest["cpu_busy"] = 0.97
    bind(h.job("slow", pods=2), 1, 30)
    bind(h.job("stuck", pods=2), 1, None)
    assert standings(h.only(CHECK)) == {"slow": "unjudged", "stuck": "fail"}


def test_an_enlarged_gang_may_keep_its_pods_but_gets_more_only_if_that_makes_it_whole(v):
    names = ("waits", "whole", "partly", "withdrawn", "replaced-before", "enlarged-at-once")
    jobs = {name: v.job(name, pods=2).enqueue() for name in names}
    for name, job in jobs.items():
        first, _ = bind(enlarge(job, 1 if name == "enlarged-at-once" else 20, 4), 1, 1)
        if name == "replaced-before":
            first.exit(5, 1)
            job.pod(6).run(6)
    for name, times in {"waits": (), "whole": (21, 21), "partly": (21,), "withdrawn": (21,)}.items():
        for pod, at in zip([jobs[name].pod(20), jobs[name].pod(20)], times, strict=False):
            pod.run(at)
    jobs["withdrawn"].pods[2].delete(22)
    assert column(v.only(CHECK), "job", "pods_bound", "pods_needed", "from_s") == [("partly", 3, 4, 21)]


def test_a_gang_is_admitted_below_its_minimum_only_on_its_return_or_once_an_operator_has_shrunk_it(k):
    admitted_with = {"shrunk": 3, "shrunk-less": 2, "only-labelled": 3, "shrunk-by-kueue": 3}
    for name, pods in admitted_with.items():
        job = k.job(name, pods=4)
        job.object.patch(5, spec={"parallelism": 3})
        job.workload.reserve(6, pods=pods)
    for name in ("shrunk", "shrunk-less"):
        k.edit(5, "patch", f"Job/{name}", patch={"spec": {"parallelism": 3}})
    k.edit(5, "patch", "Job/only-labelled", patch={"metadata": {"labels": {"a": "b"}}})
    k.job("returns", pods=4).workload.reserve(1).evict(5).release(5).reserve(6, pods=2)
    assert column(k.only(CHECK), "job", "pods_bound", "pods_needed") == [
        ("only-labelled", 3, 4),
        ("shrunk-by-kueue", 3, 4),
        ("shrunk-less", 2, 4),
    ]


class TestOnAUsersCluster:
    def test_other_peoples_gangs_may_be_partly_bound(self, v):
        share(v)
        bind(v.job("ours", pods=2, tenant=OURS).enqueue(), 1, 1)
        bind(theirs(v, "half", pods=2).enqueue(), 1, None)
        enlarged = enlarge(theirs(v, "enlarged", pods=2).enqueue(), 20, 4)
        bind(enlarged, 1, 1)
        enlarged.pod(20).run(21)
        result = v.only(CHECK)
        assert (result.verdict, result.examined) == ("pass", 1)

    @pytest.mark.parametrize(("shared", "failing"), [(True, ["ours"]), (False, ["ours", "team/starved"])])
    def test_other_peoples_gangs_may_be_admitted_below_their_minimum(self, k, shared, failing):
        if shared:
            share(k)
        else:
            k.edit(1, "create", "Job/starved")
        k.job("ours", pods=2, tenant=OURS).workload.reserve(1, pods=1)
        theirs(k, "starved", 1, pods=4).workload.reserve(2, pods=3)
        assert column(k.only(CHECK), "job") == failing
