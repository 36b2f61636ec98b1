"""Which waiting jobs would fit if they evicted the pods that they may."""

from tests.judge.history import column

COULD = "SELECT job, preempt_s FROM waiting_jobs WHERE preempt_s IS NOT NULL ORDER BY job"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def nominate(pod, at, node):
    return pod.patch(at, status={"nominatedNodeName": node})


def test_kube_scheduler_owes_a_preemption_only_to_a_pod_that_may_preempt_and_would_then_fit(h):
    h.ran("equal", gpus=4, priority="high")
    h.ran("low", 20, gpus=4, priority="low")
    h.ran("long-gone", gpus=7, priority="low", node="n1", until=5)
    h.ran("heir", 5, gpus=7, priority="high", node="n1")
    jobs = {
        "entitled": {},
        "fits-anyway": {"gpus": 1},
        "too-large": {"gpus": 5},
        "no-higher": {"priority": "low"},
        "polite": {"spec": {"preemptionPolicy": "Never"}},
        "of-another-scheduler": {"spec": {"schedulerName": "other"}},
        "shy": {"spec": {"affinity": {"podAntiAffinity": {REQUIRED: [{"topologyKey": "zone"}]}}}},
        "sociable": {"spec": {"affinity": {"podAffinity": {REQUIRED: [{"topologyKey": "zone"}]}}}},
        "served-by-dra": {},
        "demoted": {},
    }
    jobs = {name: h.waiting(name, 10, **{"gpus": 4, "priority": "high"} | plan) for name, plan in jobs.items()}
    jobs["served-by-dra"].pods[0].patch(10, status={"extendedResourceClaimStatus": {"resourceClaimName": "gpus"}})
    jobs["demoted"].pods[0].gone(11)
    jobs["demoted"].plan["priority"] = "low"
    jobs["demoted"].pod(12)
    assert h.sql(COULD) == [("entitled", 20)]


def test_nothing_is_evicted_for_a_claim(d):
    for node in d.nodes:
        d.holding(f"low-{node}", 1, *range(8), node=node, priority="low")
    d.claiming("x", 10, 1, priority="high").patch(10, status={"resourceClaimStatuses": [{"name": "gpus"}]})
    assert d.sql("SELECT obstacle, preempt_s FROM waiting_jobs") == [("no node has room for it", None)]


def test_a_job_is_making_room_only_while_a_pod_is_leaving_the_node_that_it_still_waits_for(h):
    h.ran("low", gpus=3, priority="low")
    h.ran("slow-victim", gpus=4, priority="low").pods[0].disrupt(10, "PreemptionByScheduler").delete(10, 300)
    nominate(h.job("patient", 10, gpus=4, priority="high").pod(), 10, "n0")
    half_placed = h.waiting("half-placed", 10, pods=2, priority="high")
    nominate(half_placed.pod(), 10, "n0").run(10)
    h.ran("quick-victim", gpus=8, priority="low", node="n1").pods[0].preempt(10)
    nominate(h.job("robbed", 10, gpus=4, priority="high").pod(), 10, "n1")
    h.ran("thief", 11, gpus=8, priority="low", node="n1")
    assert column(h.only("preemption_timely"), "job") == ["half-placed", "robbed"]


def test_volcano_owes_a_preemption_to_a_gang_that_is_let_in_and_would_fit_whole(v):
    v.configure("allocate, preempt")
    for node, priority in {"n0": "low", "n1": "high"}.items():
        v.nodes[node].patch(0, metadata={"labels": {"stormgpu.io/rack": "r0"}})
        v.job(f"{priority}-hog", gpus=8, priority=priority).enqueue().pod().run(1, node)
    plans = {
        "entitled": {},
        "too-many": {"pods": 3},
        "cpu-for-one": {"cpu_milli": 60_000},
        "rack": {"topology": "rack"},
    }
    for name, plan in plans.items():
        job = v.job(name, 10, **{"gpus": 4, "pods": 2, "priority": "high"} | plan).enqueue()
        for _ in range(job.size):
            job.pod()
    v.job("behind-those", 10, priority="high")
    assert v.sql(COULD) == [("entitled", 10)]


def test_volcano_owes_a_preemption_to_a_job_that_is_kept_out_behind_nobody(v):
    v.configure("enqueue, allocate, preempt")
    for node in v.nodes:
        v.job(f"low-{node}", gpus=8, priority="low").enqueue().pod().run(1, node)
    v.job("x", 10, priority="high")
    assert v.sql(COULD) == [("x", 10)]


def test_a_volcano_whose_conf_could_not_be_read_may_owe_a_preemption(v):
    v.manifest["components"] = {}
    for node in v.nodes:
        v.job(f"low-{node}", gpus=8, priority="low").enqueue().pod().run(1, node)
    v.job("high", 10, priority="high").enqueue().pod()
    assert v.only("preemption_timely").verdict == "inconclusive"
