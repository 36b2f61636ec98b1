"""The checks, on Volcano's objects."""

import shutil
from pathlib import Path

import pytest

from stormgpu.judge.database import open_database
from tests.judge.history import Thing, check, column, judged
from tests.judge.queues import VolcanoHistory


@pytest.fixture
def h(tmp_path):
    return VolcanoHistory(tmp_path / "run")


def test_a_queue_is_charged_from_binding_until_a_pod_is_told_to_stop(h):
    h.queue("a", 8)
    h.job("leaving", gpus=8).enqueue().pod().run(5).delete(10)
    h.job("next", gpus=8).enqueue().pod().run(11, "n1")
    h.job("over").enqueue().pod().run(12, "n1")
    assert column(h.judge()["quota_respected"], "charged", "total") == [("over-0", 9)]


def test_a_vcjob_has_no_pod_until_it_is_let_in(h):
    h.job("early").enqueue(9).pod(1)
    h.job("racing").enqueue(2).pod(1)
    assert column(h.judge()["no_pod_before_admission"], "job") == ["early"]


def test_a_vcjob_has_ended_only_in_a_final_phase(h):
    for phase in ("Completed", "Failed", "Aborted", "Restarting"):
        h.job(phase).object.patch(5, status={"state": {"phase": phase}})
    assert h.sql("SELECT job, state FROM jobs ORDER BY job") == [
        ("Aborted", "failed"),
        ("Completed", "succeeded"),
        ("Failed", "failed"),
        ("Restarting", "pending"),
    ]


@pytest.mark.parametrize(("restarts", "verdict"), [(1, "pass"), (0, "fail")])
def test_only_a_restart_explains_a_second_success(h, restarts, verdict):
    job = h.job("x").enqueue()
    job.pod(1).run(1).exit(2).gone(3)
    job.pod(4).run(4).exit(5)
    job.complete(6, restarts)
    assert h.judge()["jobs_accounted"].verdict == verdict


@pytest.mark.parametrize(
    ("waiter", "why", "verdict"),
    [
        ({"priority": "high"}, "preempt", "pass"),
        ({"priority": "low"}, "preempt", "fail"),
        ({"priority": "high", "tenant": "b"}, "preempt", "fail"),
        ({"priority": "low", "tenant": "b"}, "reclaim", "pass"),
        ({"priority": "high"}, "reclaim", "fail"),
    ],
)
def test_some_job_must_have_been_waiting_that_could_evict_the_victim(h, waiter, why, verdict):
    h.evict(h.job("victim", priority="low").enqueue().pod().run(1), 20, why)
    h.job("waiter", 19, **waiter).enqueue().pod().run(21)
    assert h.judge()["preemption_justified"].verdict == verdict


def test_a_job_that_is_evicted_in_vain_is_in_a_loop(h):
    job = h.job("x").enqueue()
    for at in (10, 20, 30):
        h.evict(job.pod(at - 5).run(at - 5), at, "reclaim")
    assert column(h.judge()["no_preemption_loop"], "job", "times") == [("x", 3)]


@pytest.mark.parametrize(("pods", "capability", "stuck"), [(2, 16, ["gang"]), (3, 24, []), (2, 15, [])])
def test_a_gang_is_stuck_only_if_all_of_it_fits_the_nodes_and_its_queue(h, pods, capability, stuck):
    h.queue("a", capability)
    job = h.job("gang", pods=pods, gpus=8).enqueue()
    for _ in range(pods):
        job.pod().unschedulable(1)
    assert column(h.judge()["no_stuck_jobs"], "job") == stuck


def test_a_job_that_is_never_let_into_an_empty_cluster_is_stuck(h):
    h.job("x")
    assert column(h.judge()["no_stuck_jobs"], "job") == ["x"]


def test_a_run_recorded_from_volcano_is_understood(tmp_path):
    run = shutil.copytree(Path(__file__).parents[1] / "data/volcano", tmp_path / "run")
    results = judged(run)
    assert results.verdict == "pass"
    assert {"gang_all_or_nothing", "preemption_justified", "quota_respected", "single_leader"} < set(results)
    with open_database(run) as db:
        jobs = db.sql.execute("SELECT job, state, preemptions FROM jobs WHERE admitted_s <= started_s").fetchall()
        victims = db.sql.execute("SELECT job, reason FROM preemptions").fetchall()
        quotas = db.sql.execute("SELECT tenant, max(quota), max(used) FROM quotas GROUP BY 1 ORDER BY 1").fetchall()
    assert {("gang-0", "succeeded", 1), ("urgent-0", "succeeded", 0), ("late-0", "succeeded", 0)} <= set(jobs)
    assert victims == [("gang-0", "preempt"), ("guest-0", "reclaim")]
    assert quotas == [("guest", 4, 4), ("speech", 4, 4), ("vision", 4, 4)]


def test_why_a_job_was_not_enqueued_is_read_from_events(tmp_path):
    h = VolcanoHistory(tmp_path / "run")
    job = h.job("x").enqueue(9)
    for at, message in ((1, "quota"), (2, "0/0 tasks in gang unschedulable"), (5, "overused"), (12, "too late")):
        about = {"reason": "Unschedulable", "message": message, "involvedObject": {"uid": job.group.uid}}
        Thing(h, at, "Event", job.namespace, f"e{at}", **about)
    assert h.sql("SELECT from_s, to_s, message FROM wait_reasons ORDER BY 1") == [(1, 5, "quota"), (5, 9, "overused")]


def test_named_priority_order_counts_a_job_that_was_never_enqueued(tmp_path):
    h = VolcanoHistory(tmp_path / "run")
    h.job("high", priority="high")
    h.job("low", 1, priority="low").enqueue(10).pod(10).run(10)
    assert "priority_order" not in judged(h.save())
    assert judged(h.path, check("priority_order"))["priority_order"].verdict == "fail"


@pytest.mark.parametrize(("urgent", "stuck"), [(True, []), (False, ["small"])])
def test_room_may_be_kept_only_while_a_job_with_a_max_wait_waits(h, urgent, stuck):
    h.job("small").enqueue().pod().unschedulable(1)
    large = h.job("large", gpus=9).enqueue()
    large.pod().unschedulable(1)
    large.group.patch(0, metadata={"annotations": {"sla-waiting-time": "5s"} if urgent else {}})
    assert column(h.judge()["no_stuck_jobs"], "job") == stuck


@pytest.mark.parametrize(
    ("gone_s", "again", "verdict"), [(5, False, "fail"), (95, False, "inconclusive"), (5, True, "pass")]
)
def test_a_waiting_job_must_get_back_a_deleted_podgroup(h, gone_s, again, verdict):
    h.queue("a", 8, used=8)
    h.job("first", gpus=8).enqueue().pod().run(1)
    job = h.job("second")
    job.group.gone(gone_s)
    if again:
        owner = {"ownerReferences": [{"name": "second"}]}
        Thing(h, 6, "PodGroup", job.namespace, "second", metadata=owner, status={"phase": "Pending"})
    assert h.judge()["no_stuck_jobs"].verdict == verdict
