"""A load's `template`, as planning and the adapters read it."""

import copy
import random

import pytest
import yaml

from stormgpu.errors import InputError
from stormgpu.plan.build import make_plan
from stormgpu.redaction.redactor import Redactor
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec.load import load_profile
from tests.kinds import KINDS, TEMPLATES
from tests.persistent_lab import queue
from tests.program import write_profile

GPU = "nvidia.com/gpu"


def documents(name):
    return list(yaml.safe_load_all((TEMPLATES / f"{name}.yaml").read_text()))


def planned(folder, bodies, load=(), **profile):
    (folder / "mine.yaml").write_text(yaml.safe_dump_all(bodies))
    loads = [{"name": "x", "jobs": 1, "template": "mine.yaml", **dict(load)}]
    return make_plan(load_profile(str(write_profile(folder, load=loads, **profile))))


def with_resources(resources):
    [body] = documents("job")
    body["spec"]["template"]["spec"]["containers"][0]["resources"] = resources
    return body


def sent(plan):
    return adapter_for(plan).manifest(next(plan.jobs()))[1]


@pytest.mark.parametrize(("name", "pods"), list(zip(KINDS, (2, 3, 2, 2, 4), strict=True)))
def test_sizes_come_from_the_template(tmp_path, name, pods):
    plan = planned(tmp_path, documents(name))
    [job] = plan.jobs()
    assert (job.kind, job.pods, job.gpus, job.gpus_each, job.cpu_milli) == (KINDS[name], pods, 8, 4, 4000)
    assert job.memory_bytes == 16 << 30 and plan.warnings == []


@pytest.mark.parametrize(
    ("name", "operators"),
    [("job", []), ("trainjob", ["trainer", "jobset"]), ("rayjob", ["kuberay"]), ("leaderworkerset", ["lws"])],
)
def test_only_the_operators_that_it_needs_run_and_can_be_hit(tmp_path, name, operators):
    assert [each.name for each in planned(tmp_path, documents(name)).profile.operators] == operators
    if "jobset" not in operators:
        with pytest.raises(InputError, match="jobset runs only for a load whose `template`"):
            planned(tmp_path, documents(name), faults=[{"at": "1s", "kind": "controller-kill", "target": "jobset"}])


def test_it_goes_to_the_queue_that_it_names(tmp_path):
    [body] = documents("job")
    body["metadata"] |= {"namespace": "ml", "labels": {"kueue.x-k8s.io/queue-name": "vision-jobs"}}
    plan = planned(tmp_path, [body], scheduler="kueue", manifests=queue("vision", 8, "ml"))
    job = sent(plan)
    assert (job["metadata"]["namespace"], job["metadata"]["labels"]["kueue.x-k8s.io/queue-name"]) == (
        "ml",
        "vision-jobs",
    )
    assert job["spec"]["suspend"] and adapter_for(plan).account("vision-jobs") == "vision"
    with pytest.raises(InputError, match="unknown LocalQueue in ml: 'vision-jobs'"):
        sent(planned(tmp_path, [body], scheduler="kueue", manifests=queue("speech", 8, "ml")))


def test_a_job_for_another_scheduler_is_made_a_gang_and_one_for_this_is_left_alone(tmp_path):
    [body] = documents("job")
    body["spec"]["template"]["spec"]["schedulerName"] = "volcano"
    assert sent(planned(tmp_path, [body], scheduler="kai"))["metadata"]["annotations"] == {
        "kai.scheduler/batch-min-member": "2"
    }
    assert "group-min-member" not in str(sent(planned(tmp_path, [body], scheduler="volcano")))
    plan = planned(tmp_path, [body])
    assert "schedulerName" not in str(sent(plan)) and "not to volcano" in plan.notes[0]


def test_an_exported_job_loses_what_its_server_added(tmp_path):
    [body] = documents("job")
    theirs = {"batch.kubernetes.io/controller-uid": "1", "job-name": "old"}
    body["metadata"] |= {"name": "old", "uid": "1", "labels": dict(theirs)}
    body["spec"] |= {"selector": {"matchLabels": dict(theirs)}, "suspend": True}
    body["spec"]["template"]["metadata"] = {"labels": theirs | {"team": "a"}}
    job = sent(planned(tmp_path, [body | {"status": {"succeeded": 2}}]))
    assert not any(word in str(job) for word in ("old", "suspend", "succeeded")) and "'team': 'a'" in str(job)


def test_a_trainjob_names_a_runtime_that_its_like_share(tmp_path):
    plan = planned(tmp_path, documents("trainjob"), {"jobs": 2, "runtime": {"uniform": {"min": "1s", "max": "9s"}}})
    first, second = (adapter_for(plan).manifest(job)[1]["spec"] for job in plan.jobs())
    assert first["runtimeRef"] == second["runtimeRef"] and first["runtimePatches"] != second["runtimePatches"]


def test_only_the_first_stage_is_a_gang(tmp_path):
    [body] = documents("jobset")
    body["spec"]["replicatedJobs"].reverse()
    body["spec"]["replicatedJobs"][1]["dependsOn"] = [{"name": "workers", "status": "Ready"}]
    jobs = sent(planned(tmp_path, [body], scheduler="kube-gang"))["spec"]["replicatedJobs"]
    assert ["schedulingGroup" in str(each) for each in jobs] == [True, False]


@pytest.mark.parametrize("name", ["rayjob", "trainjob", "jobset"])
def test_any_long_text_that_is_withheld_is_taken_out_of_logs(tmp_path, name):
    bodies = documents(name)
    bodies[-1]["spec"]["unheardOf"] = {"dsn": "user=me password=hunter2hunter2"}
    assert "hunter2" not in Redactor(planned(tmp_path, bodies).profile)("could not use password=hunter2hunter2")


@pytest.mark.parametrize(
    ("policy", "needed"),
    [(None, 5), ({"operator": "Any"}, 1), ({"operator": "All", "targetReplicatedJobs": ["workers"]}, 4)],
)
def test_a_jobset_needs_the_successes_that_its_policy_names(tmp_path, policy, needed):
    [body] = documents("jobset")
    job = body["spec"]["replicatedJobs"][0]["template"]["spec"]
    sizes = ("head", 1, 1), ("workers", 2, 2)
    body["spec"]["successPolicy"] = policy
    body["spec"]["replicatedJobs"] = [
        {"name": name, "replicas": jobs, "template": {"spec": job | {"parallelism": pods, "completions": pods}}}
        for name, jobs, pods in sizes
    ]
    assert next(planned(tmp_path, [body]).jobs()).successes_needed == needed


def test_what_it_gives_ray_is_taken_out_of_logs(tmp_path):
    [body] = documents("rayjob")
    body["spec"]["rayClusterSpec"]["headGroupSpec"]["rayStartParams"] = {"redis-password": "hunter2hunter2"}
    assert "hunter2" not in Redactor(planned(tmp_path, [body]).profile)("ray start --redis-password=hunter2hunter2")


def test_what_it_holds_is_masked_in_a_run_directory(tmp_path):
    [body] = documents("rayjob")
    body["spec"]["runtimeEnvYAML"] = "env_vars: {TOKEN: hunter2}"
    body["spec"]["rayClusterSpec"]["headGroupSpec"]["template"]["spec"]["containers"][0]["args"] = ["hunter3"]
    kept = str(Redactor()(planned(tmp_path, [body]).profile))
    assert "hunter" not in kept and "python tune.py" not in kept and GPU in kept


@pytest.mark.parametrize(
    ("bodies", "load", "message"),
    [
        (documents("job") + documents("jobset"), {}, "holds 2 jobs"),
        (documents("trainjob")[1:], {}, "its ClusterTrainingRuntime torch is not there"),
        (documents("job"), {"gpus": 2}, "comes from the `template`"),
        (documents("jobset"), {"time_limit": "5s"}, "no deadline of its own"),
        (documents("leaderworkerset"), {"failure_rate": "10%"}, "never fails"),
        ([documents("jobset")[0] | {"apiVersion": "jobset.x-k8s.io/v1alpha1"}], {}, "serves this kind as"),
        ([documents("job")[0] | {"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob"}], {}, "cannot run PyTorchJob"),
        ([documents("job")[0] | {"apiVersion": "batch.volcano.sh/v1alpha1"}], {}, "only Volcano runs this kind"),
        ([documents("job")[0] | {"spec": {"parallelism": "two"}}], {}, "must be a whole number"),
        ([with_resources(True)], {}, "must be mappings"),
        ([with_resources({"limits": {"cpu": "1e999"}})], {}, "too large"),
        ([documents("job")[0] | {"spec": None}], {}, "declares no pods"),
    ],
)
def test_a_mistake_is_named(tmp_path, bodies, load, message):
    with pytest.raises(InputError, match=message):
        planned(tmp_path, bodies, load)


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(inner)


@pytest.mark.parametrize("name", KINDS)
def test_nonsense_anywhere_in_it_is_an_input_error_or_is_left_to_the_server(tmp_path, name):
    chance, planned_ones = random.Random(name), 0
    for _ in range(60):
        bodies = copy.deepcopy(documents(name))
        holder, key = chance.choice([each for body in bodies for each in places(body)])
        holder[key] = chance.choice([None, "text", 3, -1, True, [], ["text"], {}, {"key": []}])
        try:
            plan = planned(tmp_path, bodies, scheduler=chance.choice(["kube", "kueue", "volcano", "kai", "dra"]))
            planned_ones += sent(plan)["kind"] == KINDS[name]
        except InputError as error:
            assert "mine.yaml" in str(error) or "profile" in str(error)
    assert 0 < planned_ones < 60
