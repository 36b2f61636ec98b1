"""Why a job waited, in the words of whoever held it up."""

from tests.judge.history import Thing
from tests.judge.night import Night

REASONS = "SELECT job, from_s, to_s, source, reason, message FROM wait_reasons ORDER BY ALL"


def says(kind, status, reason, message):
    return {"conditions": [{"type": kind, "status": status, "reason": reason, "message": message}]}


def stalls(reason=None):
    return {"containerStatuses": [{"state": {"waiting": reason and {"reason": reason, "message": "backing off"}}}]}


def event(about, at, reason, message):
    body = {"reason": reason, "message": message, "involvedObject": {"uid": about.uid}}
    return Thing(about.history, at, "Event", about.namespace, f"e{at}", **body)


def test_a_pods_words_stand_until_they_change_or_it_starts_or_goes(h):
    def unfit(message):
        return says("PodScheduled", "False", "Unschedulable", message)

    pod = h.job("starts").pod().patch(1, status=unfit("no GPUs")).patch(3, status=unfit("no GPUs"))
    pod.patch(5, status=unfit("no CPU")).patch(10, status=says("PodScheduled", "True", None, None))
    pod.patch(12, status=stalls("ImagePullBackOff")).run(20).patch(30, status=stalls("CrashLoopBackOff"))
    h.job("goes").pod().patch(1, status=unfit("no GPUs")).gone(40)
    h.job("stays").pod().patch(1, status=unfit("no GPUs")).patch(101, status=unfit("after the end"))
    assert h.sql(REASONS) == [
        ("goes", 1, 40, "Pod", "Unschedulable", "no GPUs"),
        ("starts", 1, 5, "Pod", "Unschedulable", "no GPUs"),
        ("starts", 5, 10, "Pod", "Unschedulable", "no CPU"),
        ("starts", 12, 20, "Pod", "ImagePullBackOff", None),
        ("stays", 1, 100, "Pod", "Unschedulable", "no GPUs"),
    ]


def test_a_workload_waits_for_quota_and_then_for_its_checks(k):
    k.queue("a", 8)
    workload = k.job("x").workload.patch(1, status=says("QuotaReserved", "False", "Pending", "no quota"))
    workload.patch(10, status=says("QuotaReserved", "True", None, None)).answer(10, "Pending").answer(20, "Ready")
    k.job("bystander").start(1)
    assert k.sql(REASONS) == [
        ("x", 1, 10, "Workload", "Pending", "no quota"),
        ("x", 10, 20, "Workload", "AdmissionCheck", "scan is Pending"),
    ]


def test_namesakes_in_two_namespaces_each_have_their_own_reason(tmp_path):
    night = Night(tmp_path / "night", "volcano")
    for namespace in ("ml", "web"):
        status = {"phase": "Inqueue", **says("Unschedulable", "True", "NotEnoughResources", f"{namespace} is full")}
        group = night.thing(1, "PodGroup", f"gang#{namespace}", namespace=namespace, status=status)
    group.patch(30, status={"phase": "Running"}).gone(40)
    assert night.sql(REASONS) == [
        ("ml/gang", 1, 100, "PodGroup", "NotEnoughResources", "ml is full"),
        ("web/gang", 1, 30, "PodGroup", "NotEnoughResources", "web is full"),
    ]


def test_a_refusal_to_make_a_pod_stands_until_that_job_gets_one_or_ends(h):
    served = h.job("served")
    served.pod(1).run(1)
    event(served.object, 5, "FailedCreate", "exceeded quota: cpus").gone(50)
    event(served.object, 10, "FailedCreate", "exceeded quota: gpus")
    served.pod(20).run(20)
    event(h.job("unserved").object, 5, "FailedCreate", "exceeded quota")
    failed = h.job("failed").fail(30)
    event(failed.object, 5, "FailedCreate", "exceeded quota")
    event(failed.object, 35, "FailedCreate", "forbidden")
    event(failed.object, 6, "FailedDelete", "no reason to wait")
    assert h.sql(REASONS) == [
        ("failed", 5, 30, "Event", "FailedCreate", "exceeded quota"),
        ("served", 5, 20, "Event", "FailedCreate", "exceeded quota: gpus"),
        ("unserved", 5, 100, "Event", "FailedCreate", "exceeded quota"),
    ]


def test_each_way_in_which_the_api_server_turned_a_job_away_is_a_reason(h):
    job = h.job("x", sent=False).request(1, "refused", 429, "slow down").request(3, "refused", 429, "slower")
    job.request(5, "unknown", None, "timed out").request(8)
    h.rows["requests"].append(("list", "Job", "a", 1, 2, 2, 2, 500, "refused", "of no job"))
    assert h.sql(REASONS) == [
        ("x", 1, 3, "API server", "429", "slower"),
        ("x", 5, 5, "API server", "no answer", "timed out"),
    ]
