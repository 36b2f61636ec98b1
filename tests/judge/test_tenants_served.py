"""What excuses a tenant that started nothing."""

from stormgpu.judge.database import open_database
from stormgpu.spec.serving import Service
from tests.judge.history import Pod, check, column

COULD, NEVER = "a job of it could start in an empty cluster", "no node could ever take it"
FAILED = "its jobs ended as failed"


def fates(h):
    result = h.only("tenants_served")
    excused = {tenant: each.reason for each in result.set_aside for tenant in each.subjects}
    return dict(column(result, "tenant", "problem")), excused


def test_a_tenant_answers_for_the_planned_jobs_that_were_sent(h):
    h.ran("runs", tenant="served")
    h.waiting("huge-too", tenant="served", gpus=9)
    h.job("refused", tenant="refused", sent=False).request(0, "refused", 403)
    h.job("unsent", tenant="unsent", sent=False)
    h.waiting("huge", gpus=9)
    h.job("unsent-too", sent=False)
    h.profile["services"] = [Service(name="chat", tenant="a")]
    owner = {"ownerReferences": [{"kind": "ReplicaSet", "name": "chat", "uid": "set"}]}
    Pod(h, 1, "storm-a", "chat-0", 1, {"stormgpu.io/service": "chat"}, **owner)
    h.waiting("small", tenant="could")
    result = h.only("tenants_served")
    assert column(result, "tenant", "jobs", "problem") == [("a", 1, NEVER), ("refused", 1, "its jobs ended as refused")]
    assert (result.examined, [(each.reason, each.subjects) for each in result.set_aside]) == (4, [(COULD, ["could"])])


def test_a_job_that_failed_waiting_excuses_its_tenant_if_its_time_ran_out_and_a_node_could_hold_it(h):
    plans = {
        "crowded-out": {},
        "before-its-time": {"time_limit_s": 60},
        "several-pods": {"pods": 3, "gpus": 8},
        "gpus": {"gpus": 9},
        "cpu": {"cpu_milli": 97_000},
        "memory": {"memory_bytes": 2**40},
        "model": {"models": ["T4"]},
    }
    for name, plan in plans.items():
        h.waiting(name, 10, tenant=name, **{"time_limit_s": 20} | plan).fail(30).pods[0].gone(30)
    assert fates(h) == ({name: FAILED for name in plans if name != "crowded-out"}, {"crowded-out": COULD})


def test_an_outcome_excuses_the_jobs_that_it_selects_and_expects_some_of(h):
    expecting = {
        "expected": {"load": "work", "priority": "low"},
        "other-state": {"state": "failed"},
        "other-load": {"load": "batch"},
        "other-priority": {"priority": "high"},
        "none-of-them": {"min": 0},
    }
    for tenant in [*expecting, "unmentioned"]:
        h.waiting(tenant, tenant=tenant, gpus=9, priority="low")
    usual = {"min": 1, "state": "pending"}
    h.save(*(check("outcome", tenant=tenant, **usual | options) for tenant, options in expecting.items()))
    unserved, excused = fates(h)
    assert excused == {"expected": "the profile expects its jobs not to run"}
    assert unserved.keys() == {*expecting, "unmentioned"} - {"expected"}


def test_only_an_outcome_in_which_jobs_do_not_run_is_an_expectation(h):
    checks = [check("outcome", min=1, state=state) for state in ("succeeded", "running", "refused")]
    with open_database(h.save(*checks)) as db:
        assert db.sql.execute("SELECT state FROM expectations").fetchall() == [("refused",)]


def test_a_queue_that_gave_its_answer_is_excused_only_for_a_job_that_is_over(k):
    for tenant in ("rejected", "told-to-retry", "admitted-and-failed", "admitted-in-vain"):
        k.queue(tenant, 16)
    k.job("a", tenant="rejected").workload.reserve(1).answer(2, "Rejected").release(2).deactivate(2)
    k.job("b", tenant="told-to-retry").workload.answer(2, "Retry").deactivate(3)
    k.job("c", tenant="admitted-and-failed").fail(5).workload.reserve(1).admit(1).finish(5)
    vain = k.job("d", tenant="admitted-in-vain", gpus=9)
    vain.workload.reserve(1).admit(1)
    vain.pod(1)
    assert fates(k) == (
        {"admitted-in-vain": NEVER, "told-to-retry": FAILED},
        {
            "rejected": "an admission check rejected its job",
            "admitted-and-failed": "its job was given room, and ended before it ran",
        },
    )
