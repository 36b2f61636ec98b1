"""What the view `pods` says of a pod's life, and whose it is."""

from stormgpu.spec.policies import Tenant
from stormgpu.spec.serving import Service
from tests.judge.history import Pod, asking


def by_job(rows):
    return {job: tuple(rest) for job, *rest in rows}


def condition(kind, status, reason=None):
    return {"conditions": [{"type": kind, "status": status, "reason": reason}]}


def test_how_a_pod_ended_goes_by_the_order_of_its_exit_and_its_deletion(h):
    def pod(name):
        return h.job(name).pod().run(1)

    pod("running")
    pod("succeeded").exit(5)
    pod("tidied").exit(5).delete(6).gone(7)
    pod("stopped").delete(5).exit(6).gone(7)
    pod("stopping").delete(5)
    pod("forced").gone(5)
    pod("preempted").preempt(5)
    pod("evicted").evict(5).gone(6)
    pod("marked").disrupt(5, "PreemptionByScheduler")
    pod("finished-first").disrupt(4, "PreemptionByScheduler").exit(5).delete(6)
    pod("vanished").gone(55)
    h.gap("Pod", 50, 60)
    assert by_job(h.sql("SELECT job, stopped_s, ended_s, succeeded, removed, preempted FROM pods")) == {
        "running": (None, None, False, False, False),
        "succeeded": (5, 5, True, False, False),
        "tidied": (5, 5, True, False, False),
        "stopped": (5, 6, False, True, False),
        "stopping": (5, None, False, False, False),
        "forced": (5, 5, False, True, False),
        "preempted": (5, 5, False, True, True),
        "evicted": (5, 6, False, True, False),
        "marked": (None, None, False, False, False),
        "finished-first": (5, 5, True, False, False),
        "vanished": (60, 60, False, True, False),
    }


def test_an_eviction_by_kueue_takes_the_pods_that_were_there_and_are_deleted_for_it(k):
    job = k.job("x", pods=4).start(1)
    job.workload.preempt(20, k.job("urgent")).release(30)
    taken, finished, before, after = job.pods
    taken.delete(21).gone(22)
    finished.exit(20).delete(21).gone(22)
    before.delete(10).gone(11)
    after.delete(40).gone(41)
    job.pod(25).delete(26).gone(26)
    other = k.job("retried").start(1)
    other.workload.evict(20)
    other.stop(21)
    assert k.sql(
        "SELECT pod, disruption, preempted FROM pods WHERE disruption IS NOT NULL OR preempted ORDER BY 1"
    ) == [
        ("retried-0", "EvictionByKueue", False),
        ("x-0", "EvictionByKueue", True),
    ]


def test_a_pod_is_the_schedulers_to_place_once_it_has_no_gate_and_all_its_claims(h):
    h.job("plain").pod(1).unschedulable(2)
    gated = h.job("gated", spec={"schedulingGates": [{"name": "hold"}]}).pod(1)
    gated.patch(1, status=condition("PodScheduled", "False", "SchedulingGated"))
    gated.patch(10, spec={"schedulingGates": []}).unschedulable(11)
    claiming = h.job("claiming", spec={"resourceClaims": [{"name": "a"}, {"name": "b"}]}).pod(1)
    for at, names in ((5, "a"), (20, "ab")):
        claiming.patch(at, status={"resourceClaimStatuses": [{"name": name} for name in names]})
    h.job("placed").pod(1).bind(2)
    assert by_job(h.sql("SELECT job, schedulable_s, unschedulable_s FROM pods")) == {
        "plain": (1, 2),
        "gated": (10, 11),
        "claiming": (20, None),
        "placed": (1, None),
    }


def test_a_condition_that_is_false_is_no_mark(h):
    h.job("spared").pod().run(1).patch(5, status=condition("DisruptionTarget", "False", "PreemptionByScheduler"))
    h.job("marked").pod().run(1).disrupt(5, "EvictionByEvictionAPI")
    assert dict(h.sql("SELECT job, disruption FROM pods")) == {"spared": None, "marked": "EvictionByEvictionAPI"}


def test_a_pod_that_is_resized_has_its_last_shape_and_remembers_its_first(h):
    Pod(h, 1, "storm-a", "small", 0, {}, asking(cpu=1), generation=1)
    pod = Pod(h, 1, "storm-a", "resized", 0, {}, asking(cpu=2), generation=1).run(2)
    pod.patch(10, metadata={"generation": 2}, spec=asking(cpu=4))
    assert h.sql(
        "SELECT pod, was.cpu_milli, now.cpu_milli FROM pods p JOIN shapes was ON was.shape = first_shape "
        "JOIN shapes now ON now.shape = p.shape ORDER BY pod"
    ) == [("resized", 2000, 4000), ("small", 1000, 1000)]


def test_the_runs_labels_mean_nothing_outside_its_namespaces(h):
    h.tenants["a"], h.profile["services"] = Tenant(), [Service(name="chat", tenant="a")]
    h.job("x")
    for namespace in ("storm-a", "another-run"):
        Pod(h, 1, namespace, "worker", 1, {"stormgpu.io/job": "x"})
        Pod(h, 1, namespace, "replica", 1, {"stormgpu.io/service": "chat"}).run(1).ready(1)
    jobs, running = h.sql("SELECT namespace, job FROM pods WHERE pod = 'worker'", "SELECT max(running) FROM replicas")
    assert (dict(jobs), running) == ({"storm-a": "x", "another-run": "another-run/worker"}, [(1,)])
