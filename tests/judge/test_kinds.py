"""Jobs that operators run: in a recorded run, in recordings and in replays."""

import json
from pathlib import Path

import pytest

from stormgpu.judge.database import open_database
from stormgpu.redaction.objects import allowed_part
from tests import kinds
from tests.judge.history import History, Thing, asking, judged, outcome
from tests.judge.night import Night
from tests.judge.queues import Workload
from tests.judge.test_recordings import replayed

COMPLETE = {"conditions": [{"type": "Complete", "status": "True"}]}
RECORDED = Path(__file__).parents[1] / "data" / "kinds"


def test_each_kind_came_through_a_preemption_and_a_node_loss():
    results = judged(RECORDED)
    assert results.not_passed() == {} and results["eviction_completes"].examined >= len(kinds.KINDS)
    with open_database(RECORDED) as db:
        stories = [tuple(each.values()) for each in db.rows(kinds.STORIES)]
        sizes = db.rows("SELECT DISTINCT gpus, good_gpu_s / runtime_s AS good FROM jobs JOIN job_goodput USING (job)")
        assert not db.rows("FROM jobs WHERE load IS NULL")
    assert stories == [(kind, "succeeded", True, True) for kind in sorted(kinds.KINDS.values())]
    assert sizes == [{"gpus": 8, "good": pytest.approx(8, rel=0.01)}]


@pytest.fixture
def h(tmp_path):
    night = Night(tmp_path / "night")
    night.groups = night.groups | {"PyTorchJob": "kubeflow.org"}
    night.manifest["watched"] = ["Job", "Pod", "Node", "PyTorchJob"]
    return night


def pytorch(h):
    sets = {"Master": (1, asking(cpu=2)), "Worker": (2, asking(4, **{"rdma/hca": 1}))}
    specs = {role: {"replicas": pods, "template": {"spec": spec}} for role, (pods, spec) in sets.items()}
    kept = allowed_part("PyTorchJob", json.dumps({"spec": {"pytorchReplicaSpecs": specs, "secret": "hunter2"}}))
    assert b"hunter2" not in kept
    job = h.thing(1, "PyTorchJob", "bert", **json.loads(kept))
    roles = [spec for pods, spec in sets.values() for _ in range(pods)]
    return job, [h.pod(5, f"bert-{n}", 0, "PyTorchJob/bert", **spec).run(10) for n, spec in enumerate(roles)]


@pytest.mark.parametrize(("condition", "state"), [("Succeeded", "succeeded"), ("Failed", "failed")])
def test_a_pytorchjob_tells_its_pod_sets_its_wait_and_its_end(h, condition, state):
    job, [master, *workers] = pytorch(h)
    master.exit(50)
    job.patch(51, status={"conditions": [{"type": condition, "status": "True"}]})
    for pod in workers:
        pod.delete(52).exit(53, 143)
    jobs, sets, waits = h.sql(
        "SELECT job, kind, pods, gpus, state, finished_s FROM jobs",
        "SELECT name, pods FROM pod_sets ORDER BY name",
        "SELECT from_s, to_s FROM waits",
    )
    assert jobs == [("ml/bert", "PyTorchJob", 3, 8, state, 51)]
    assert (sets, waits) == ([("master", 1), ("worker", 2)], [(1, 10)])


@pytest.mark.parametrize(("scheduler", "kind"), [("kube", "JobSet"), ("volcano", "Job")])
def test_a_replay_keeps_pod_sets_and_their_resources(h, scheduler, kind):
    h.nodes["n0"].patch(0, status={"allocatable": {"rdma/hca": "2", "example.com/unused": "1"}})
    pytorch(h)
    plan = replayed(h, [f"scheduler={scheduler}"])
    [job] = plan.jobs()
    sets = [(each.pods, each.gpus, each.cpu_milli, each.resources) for each in job.pod_sets]
    assert (job.kind, job.site_wait_s, sets) == (kind, 9, [(2, 4, 0, (("rdma/hca", 1),)), (1, 0, 2000, ())])
    assert [node.resources for node in plan.nodes] == [(("rdma/hca", 2),), ()]


def test_a_replay_keeps_selectors_taints_and_quotas_on_cpu(h):
    taints = [{"key": "old", "effect": "NoSchedule"}, {"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]
    h.changes[1][2]["spec"] = {"taints": taints}
    h.nodes["n1"].patch(0, metadata={"labels": {"chip": "old", "owner": "someone"}})
    Thing(h, 0, "ResourceQuota", "ml", "q", spec={"hard": {"requests.cpu": "8", "limits.cpu": "9", "secrets": "1"}})
    selector = {"chip": "old", "kubernetes.io/hostname": "n1"}
    h.pod(1, "picky", nodeSelector=selector, tolerations=[{"key": "old", "operator": "Exists"}]).run(2, "n1").exit(9)
    plan = replayed(h)
    [job], node = plan.jobs(), plan.nodes[1]
    assert (node.labels, [each.key for each in node.taints]) == ((("chip", "old"),), ["old"])
    assert "chip" in str(job.placement) and "['n1']" in str(job.placement) and job.placement["tolerations"]
    assert [each["spec"] for each in plan.profile.manifests] == [{"hard": {"requests.cpu": "8"}}]
    assert next(replayed(h, ["nodes={count: 1}"]).jobs()).placement is None


def test_a_replay_adds_up_waves_and_leaves_out_work_that_was_lost(h):
    h.thing(1, "Job", "waves", spec={"parallelism": 1, "completions": 2}).patch(30, status=COMPLETE)
    h.pod(1, "lost", 1, "Job/waves").run(2).preempt(5)
    h.pod(6, "first", 1, "Job/waves").run(10).exit(14)
    h.pod(15, "second", 1, "Job/waves").run(20).exit(25)
    assert [job.runtime_s for job in replayed(h).jobs()] == [9]


def mixed(history, name, head, workers, **plan):
    """A template's job with a head and workers, whose pods wait."""
    job = history.job(name, gpus=8, pods=1 + workers, template="work", **plan)
    history.changes[-1][2]["spec"].pop("template")
    for spec in (head, *[asking(8)] * workers):
        job.plan["spec"] = spec
        job.pod().unschedulable(0)
    return job


@pytest.mark.parametrize(("workers", "found"), [(1, "fail"), (2, "inconclusive"), (3, "excused")])
def test_a_gang_of_unlike_pods_waits_rightly_if_its_largest_have_no_room(kai, workers, found):
    kai.queue("a", 99)
    mixed(kai, "ray", asking(cpu=1), workers)
    assert outcome(kai.only("no_stuck_jobs")) == found


def test_a_first_stage_that_fits_and_is_never_placed_is_stuck(kai):
    kai.queue("a", 99)
    kai.job("staged", pods=3, template="work", staged=True).pod().unschedulable(0)
    assert outcome(kai.only("no_stuck_jobs")) == "fail"


def test_a_template_that_asks_for_no_gang_is_no_evidence_of_gangs(kai):
    kai.queue("a", 99)
    kai.ran("apart", pods=2, min_pods=1, template="work")
    assert "gang_all_or_nothing" not in kai.judge()


def jobset(history, name="set", **plan):
    history.groups = history.groups | {"JobSet": "jobset.x-k8s.io"}
    history.manifest["watched"] = [*history.manifest.get("watched", ["Job", "Pod", "Node"]), "JobSet"]
    job = history.job(name, kind="JobSet", template="work", **plan)
    spec = {"parallelism": job.size, "template": {"spec": job.spec()}}
    body = {"metadata": {"labels": job.labels}, "spec": {"replicatedJobs": [{"name": "w", "template": {"spec": spec}}]}}
    job.object = Thing(history, 0, "JobSet", job.namespace, name, **body)
    return job


@pytest.mark.parametrize(("needed", "exits", "found"), [(3, 3, "kept"), (3, 2, "fail"), (2, 2, "kept"), (1, 0, "fail")])
def test_a_template_is_complete_only_with_the_successes_that_it_needs(tmp_path, needed, exits, found):
    history = History(tmp_path / "run")
    job = jobset(history, pods=3, successes_needed=needed)
    for pod in [job.pod().run(1) for _ in range(3)][:exits]:
        pod.exit(9)
    job.object.patch(10, status={"conditions": [{"type": "Completed", "status": "True"}]})
    assert outcome(history.only("jobs_accounted")) == found


@pytest.mark.parametrize(
    ("index", "restarted", "found"), [(1, False, "kept"), (0, False, "fail"), (0, True, "excused")]
)
def test_an_operators_job_may_not_run_an_index_again(tmp_path, index, restarted, found):
    history = History(tmp_path / "run")
    job = jobset(history, pods=2)
    job.pod(0, index=0).run(1).exit(9)
    job.object.patch(10, status={"restarts": int(restarted)})
    job.pod(11, index=index).run(12)
    assert outcome(history.only("no_rerun")) == found


@pytest.mark.parametrize(("released", "found"), [(49, "kept"), (51, "fail"), (None, "fail")])
def test_an_operators_job_keeps_its_quota_no_longer_than_its_grace_period(k, released, found):
    job = jobset(k)
    workload = Workload(job, 0).reserve(1).admit(1).evict(10)
    job.pod(1).run(1).delete(10).exit(11, 143).gone(11)
    if released:
        workload.release(released)
    assert outcome(k.only("eviction_completes")) == found


@pytest.mark.parametrize(("action", "found"), [("RestartJob", "fail"), ("RestartPod", "excused")])
def test_volcano_answers_for_a_broken_gang_if_the_job_is_to_restart_whole(v, action, found):
    job = v.job("gang", pods=2).enqueue()
    v.changes[-3][2]["spec"]["policies"] = [{"event": "PodEvicted", "action": action}]
    job.pod().run(1)
    job.pod().run(1).evict(10).exit(11, 143).gone(11)
    assert outcome(v.only("gang_all_or_nothing")) == found
