"""What an operator or a site does in the ordinary way is no failure, and excuses nothing else."""

import pytest

from tests.judge.history import Thing, column, outcome


@pytest.mark.parametrize(("delay_s", "expected"), [(0.001, "fail"), (0.09, "fail"), (0.1, "excused")])
def test_a_slight_latency_excuses_no_partial_gang(h, delay_s, expected):
    gang = h.job("gang", pods=2)
    gang.pod().run(2)
    gang.pod().run(20)
    h.fault("latency", "kube-scheduler-0", 6, 12, delay_s=delay_s)
    assert outcome(h.only("gang_all_or_nothing")) == expected


@pytest.mark.parametrize(
    ("asks", "later", "expected"),
    [("4Gi", "8Gi", "excused"), ("4Gi", "5Gi", "fail"), ("1Gi", "8Gi", "fail"), ("10Gi", "0", "excused")],
)
def test_a_quota_counts_what_a_limit_range_adds_to_a_pod(h, asks, later, expected):
    status = {"hard": {"requests.memory": "9Gi"}, "used": {"requests.memory": "8Gi"}}
    Thing(h, 0, "ResourceQuota", "storm-a", "m", status=status).patch(10, status={"used": {"requests.memory": later}})
    message = f"forbidden: exceeded quota: m, requested: requests.memory={asks}, used: a=1, limited: a=1"
    about = {"uid": h.job("x").object.uid}
    Thing(h, 5, "Event", "storm-a", "e", reason="FailedCreate", message=message, involvedObject=about)
    assert outcome(h.only("no_stuck_jobs")) == expected


@pytest.mark.parametrize(
    ("patch", "cosmetic", "suspending", "expected"),
    [
        ({"metadata": {"labels": {"status": "seen"}}}, True, False, "fail"),
        ([{"op": "add", "path": "/metadata/labels/spec", "value": "a"}], True, False, "fail"),
        ({"spec": {"suspend": True}}, False, True, "fail"),
        ([{"op": "add", "path": "/spec/suspend", "value": True}], False, True, "fail"),
        ({"spec": {"suspend": True, "activeDeadlineSeconds": 1}}, False, False, "excused"),
        ({"metadata": {}, "status": {}}, False, False, "excused"),
    ],
)
def test_only_a_patch_that_could_fail_a_job_excuses_that(h, patch, cosmetic, suspending, expected):
    h.job("x").fail(50).pod().run(1).exit(49, 1)
    h.edit(5, "patch", "Job/x", patch=patch)
    assert h.sql("SELECT cosmetic, suspending FROM edits") == [(cosmetic, suspending)]
    assert outcome(h.only("no_unplanned_failure")) == expected


@pytest.mark.parametrize(
    ("reason", "planned", "expected"),
    [
        ("DeactivatedDueToMaximumExecutionTimeExceeded", None, "excused"),
        ("DeactivatedDueToMaximumExecutionTimeExceeded", 80, "fail"),
        ("Deactivated", None, "fail"),
    ],
)
def test_a_time_limit_that_the_plan_does_not_know_is_a_cause(k, reason, planned, expected):
    evicted = {"conditions": [{"type": "Evicted", "status": "True", "reason": reason}]}
    k.job("x", time_limit_s=planned).workload.patch(10, spec={"active": False}, status=evicted)
    assert outcome(k.only("no_unplanned_failure")) == expected


@pytest.mark.parametrize(("stopped", "expected"), [("victim", "excused"), ("other", "fail")])
def test_a_victim_that_an_operator_deletes_need_not_run_again(h, stopped, expected):
    victim = h.job("victim")
    victim.pod().run(1).preempt(10)
    victim.object.gone(15)
    h.fault("job-stop", stopped, 15, 15)
    assert outcome(h.only("preemption_graceful")) == expected


@pytest.mark.parametrize(
    ("verb", "at", "passed"), [("patch", 5, []), ("patch", 50, ["first"]), ("delete", 5, ["first"])]
)
def test_a_job_that_is_patched_while_it_waits_loses_its_place(h, verb, at, passed):
    h.ran("first", 0, 40)
    h.ran("second", 3, 20)
    h.edit(at, verb, "Job/first")
    assert column(h.only("arrival_order"), "passed") == passed


@pytest.mark.parametrize(("ends", "expected"), [(50, "kept"), (53, "fail"), (47, "fail")])
def test_a_time_limit_counts_anew_when_a_job_is_resumed(h, ends, expected):
    job = h.job("x", time_limit_s=20)
    job.pod().run(1).exit(5, 143)
    job.object.patch(5, spec={"suspend": True}).patch(30, spec={"suspend": False})
    job.pod(30).run(31).exit(ends, 143)
    assert outcome(h.only("time_limit_kept")) == expected


def test_a_job_that_never_reached_its_time_limit_is_counted(h):
    h.job("kept", time_limit_s=20).pod().run(0).exit(20, 143)
    h.job("stopped", time_limit_s=20).pod().run(0).exit(5, 143)
    h.fault("job-stop", "stopped", 5, 5)
    result = h.only("time_limit_kept")
    assert (result.verdict, result.examined, [each.count for each in result.excused]) == ("pass", 1, [1])


@pytest.mark.parametrize(("quota", "due", "examined"), [(0, 0, 1), (1, 0, 0), (0, 99, 0)])
def test_a_job_that_its_quota_keeps_out_is_evidence_for_that_quota(h, quota, due, examined):
    h.quota(quota)
    h.job("x", due)
    assert h.only("quota_respected").examined == examined
