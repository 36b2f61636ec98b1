"""KAI's queues: what they are charged, and whom they hold back."""

import pytest

from tests.judge.history import Thing, column, outcome


def obstacles(kai):
    return dict(kai.sql("SELECT job, obstacle FROM waiting_jobs"))


def test_an_empty_run_shows_nothing(kai):
    assert kai.sql("FROM workloads", "FROM evictions", "FROM new_charges", "FROM waiting_jobs") == [[]] * 4


def test_a_workload_lasts_as_long_as_its_podgroup(kai):
    kai.queue("a", 4, 4)
    kai.ran("over", until=10).group.gone(12)
    kai.ran("running")
    assert kai.sql("SELECT job, finished_s FROM workloads ORDER BY job") == [("over", 12), ("running", None)]


def test_a_healthy_run_passes_with_no_claim_of_admission(kai):
    kai.queue("a", 4, 4)
    kai.ran("first", gpus=2, pods=2, start=1, until=10)
    kai.ran("second", gpus=4, start=11, until=20)
    results = kai.judge()
    assert results.not_passed() == {} and results["quota_respected"].examined == 3
    assert not results.keys() & {"no_pod_before_admission", "preemption_minimal"}


@pytest.mark.parametrize(("limit", "expected"), [(5, "fail"), (6, "kept")])
@pytest.mark.parametrize("holder", ["a", "parent"])
def test_no_queue_nor_one_above_it_passes_its_limit(kai, holder, limit, expected):
    kai.queue("parent", 0, limit if holder == "parent" else -1, tenant=False)
    kai.queue("a", 2, limit if holder == "a" else -1, "parent")
    kai.queue("b", 2, 8, "parent")
    kai.ran("first", gpus=3, start=5, tenant="a" if holder == "a" else "b")
    kai.ran("second", gpus=3, start=9)
    result = kai.only("quota_respected")
    assert outcome(result) == expected
    assert column(result, "tenant", "limited_by") == [("a", f"Queue storm-{holder}")] * (expected == "fail")


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        ({"priority": "build"}, "fail"),
        ({"priority": "build", "preemptibility": "preemptible"}, "kept"),
        ({"priority": "low", "preemptibility": "non-preemptible"}, "fail"),
        ({"priority": "high"}, "kept"),
    ],
)
def test_a_job_that_cannot_be_preempted_stays_within_the_quota(kai, plan, expected):
    kai.queue("a", 2, 8)
    kai.ran("work", gpus=3, start=5, **plan)
    assert outcome(kai.only("quota_respected")) == expected


def test_a_pod_that_is_told_to_stop_is_charged_no_longer(kai):
    kai.queue("a", 4, 4)
    kai.ran("old", gpus=4, start=1).pods[0].delete(5)
    kai.ran("new", gpus=4, start=6, node="n1")
    assert outcome(kai.only("quota_respected")) == "kept"


def test_cpu_is_in_millicores_and_memory_in_megabytes(kai):
    kai.queue("a", cpu={"quota": -1, "limit": 1500}, memory={"quota": -1, "limit": 2000})
    kai.waiting("cores", cpu_milli=1600)
    kai.waiting("bytes", memory_bytes=2_000_000_001)
    kai.waiting("fits", cpu_milli=1500, memory_bytes=2_000_000_000)
    never = "it asks for more than its queue can ever have"
    assert obstacles(kai) == {"cores": never, "bytes": never, "fits": None}


def test_what_holds_a_job_back(kai):
    kai.queue("parent", 1, 6, tenant=False)
    kai.queue("a", 4, 4)
    kai.queue("b", 1, -1, "parent")
    kai.queue("c", 1, -1, "parent")
    kai.queue("inner")
    kai.queue("leaf", parent="inner")
    kai.queue("lost").gone(1)
    kai.ran("holder", gpus=3)
    kai.ran("cousin", gpus=5, tenant="c")
    kai.waiting("full", 5, gpus=2)
    kai.waiting("fits", 5, gpus=1)
    kai.waiting("full-above", 5, gpus=2, tenant="b")
    kai.waiting("beyond-quota", 5, gpus=1, tenant="c", priority="build")
    kai.waiting("too-large", 5, gpus=2, tenant="leaf", priority="build")
    kai.waiting("in-a-parent", 5, tenant="inner")
    kai.waiting("in-none", 5, tenant="lost")
    assert obstacles(kai) == {
        "full": "its quota has no room for it",
        "fits": None,
        "full-above": "its quota has no room for it",
        "beyond-quota": None,
        "too-large": "it asks for more than its queue can ever have",
        "in-a-parent": "its queue takes no jobs",
        "in-none": "its queue takes no jobs",
    }


@pytest.mark.parametrize(("freed", "expected"), [(50, "fail"), (95, "inconclusive"), (99, "excused")])
def test_a_job_is_stuck_only_from_when_its_queue_had_room(kai, freed, expected):
    kai.queue("a", 4, 4)
    kai.ran("holder", gpus=4, until=freed)
    kai.waiting("next", 5, gpus=4)
    assert outcome(kai.only("no_stuck_jobs")) == expected


@pytest.mark.parametrize(("pods", "expected"), [(2, "fail"), (3, "excused")])
def test_a_gang_waits_rightly_unless_all_of_it_fits(kai, pods, expected):
    gang = kai.job("gang", gpus=5, pods=pods)
    for _ in range(pods):
        gang.pod().unschedulable(1)
    assert outcome(kai.only("no_stuck_jobs")) == expected


def test_a_gang_whose_pod_waits_out_a_backoff_is_not_stuck(kai):
    gang = kai.job("gang", pods=2)
    gang.pod().unschedulable(1)
    gang.pod().delete(95).gone(95)
    assert obstacles(kai) == {"gang": "its controller is backing off"}


@pytest.mark.parametrize("grouped", [False, True])
def test_pods_that_have_no_podgroup_are_stuck(kai, grouped):
    job = kai.waiting("work", gpus=9, grouped=grouped)
    if grouped:
        job.group.gone(20)
    assert column(kai.only("no_stuck_jobs"), "problem", "since_s") == [("its pods have no PodGroup", 20 * grouped)]


@pytest.mark.parametrize(
    ("refused", "cleared", "obstacle"),
    [(5, None, True), (95, 96, True), (5, 6, False)],
)
def test_a_pod_that_may_not_be_bound_is_not_stuck(kai, refused, cleared, obstacle):
    pod = kai.job("work").pod()
    said = {"type": "PodBound", "status": "False", "reason": "BindingError", "message": "denied the request"}
    pod.patch(refused, status={"conditions": [said]})
    if cleared:
        pod.patch(cleared, status={"conditions": [{"type": "PodBound", "status": "True", "reason": "Bound"}]})
    assert obstacles(kai) == {"work": "the API server refuses to bind its pod" if obstacle else None}


def test_its_use_is_worked_out_and_not_passed_off_as_its_own_report(kai):
    kai.queue("a", 4, 6)
    kai.ran("work", gpus=3, start=5, until=20)
    used, reported = kai.sql("SELECT from_s, used, quota, nominal FROM quotas", "FROM reported")
    assert used == [(0, 0, 6, 4), (5, 3, 6, 4), (20, 0, 6, 4)] and reported == []


def test_a_job_with_no_class_ranks_as_the_default_or_as_50(kai):
    kai.ran("work", priority="train")
    assert kai.sql("SELECT rank FROM ranks") == [(50,)]


def test_a_dead_binder_hinders_the_scheduler_and_has_a_failover_of_its_own(kai):
    job = kai.ran("work", 11, start=16)
    owner = {"ownerReferences": [{"uid": job.pods[0].uid}]}
    Thing(kai, 12, "BindRequest", job.namespace, "work-0", metadata=owner)
    kai.fault("controller-kill", "kai-binder-0", 10, 15)
    kai.write(16, "kai-binder-0")
    outages, failovers = kai.sql("SELECT components FROM outages", "SELECT needed_s, decided_s FROM failovers")
    assert (outages, failovers) == ([(["kai-binder", "kai-scheduler"],)], [(12, 16)])


@pytest.mark.parametrize(
    ("before", "after", "start", "expected"),
    [(None, "small", 5, "kept"), (None, "small", 30, "fail"), ("small", None, 5, "fail"), ("small", None, 30, "kept")],
)
def test_a_parent_limits_a_queue_only_while_that_is_under_it(kai, before, after, start, expected):
    kai.queue("small", 4, 4, tenant=False)
    kai.queue("a", 8, 8, before)
    kai.queue("a", 8, 8, after, at=20)
    kai.ran("work", gpus=8, start=start)
    assert outcome(kai.only("quota_respected")) == expected


@pytest.mark.parametrize(("before", "after", "expected"), [(None, "small", "fail"), ("small", None, "kept")])
def test_a_queue_takes_what_it_holds_to_its_new_parent(kai, before, after, expected):
    kai.queue("small", 4, 4, tenant=False)
    kai.queue("a", 8, 8, before)
    kai.queue("a", 8, 8, after, at=20)
    kai.queue("b", 8, 8, "small")
    kai.ran("brought", gpus=3, start=5)
    kai.ran("new", gpus=3, start=30, tenant="b")
    assert outcome(kai.only("quota_respected")) == expected


@pytest.mark.parametrize(("node", "at", "expected"), [("n0", 10, "kept"), ("n0", 30, "fail"), ("n1", 10, "fail")])
def test_a_pod_whose_node_was_deleted_is_charged_no_longer(kai, node, at, expected):
    kai.queue("a", 8, 8)
    kai.ran("ghost", gpus=8, node="n0")
    kai.nodes[node].gone(at)
    kai.ran("next", gpus=8, start=20, node="n2")
    assert outcome(kai.only("quota_respected")) == expected


@pytest.mark.parametrize(("started", "state", "expected"), [(False, "pending", "fail"), (True, "running", "kept")])
def test_a_job_whose_last_pod_waits_alone_is_not_running(kai, started, state, expected):
    job = kai.job("elastic", gpus=8, pods=3, min_pods=2)
    for node in ("n0", "n1"):
        job.pod().run(1, node).exit(5, 0)
    last = job.pod().unschedulable(1)
    if started:
        last.run(6)
    assert kai.sql("SELECT state FROM jobs") == [(state,)] and outcome(kai.only("no_stuck_jobs")) == expected
