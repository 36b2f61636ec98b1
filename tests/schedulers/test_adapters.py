"""What each adapter makes of a profile."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.errors import InputError
from stormgpu.plan.build import make_plan
from stormgpu.schedulers import services
from stormgpu.schedulers.kueue.replay import split
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec.load import load_profile, shipped_profiles
from tests.program import stormgpu, write_profile

SCHEDULERS = "kube", "dra", "kueue", "volcano", "kai"
JOB = {"name": "a", "jobs": 1}


@pytest.fixture
def adapt(tmp_path):
    def build(scheduler, load=(JOB,), **profile):
        path = write_profile(tmp_path, scheduler=scheduler, load=list(load), **profile)
        return adapter_for(make_plan(load_profile(str(path))), "run-x")

    return build


def specs(adapter, kind):
    return {body["metadata"]["name"]: body["spec"] for resource, body in adapter.objects() if resource.kind == kind}


def gpu_shares(spec):
    return [flavor["resources"][0] for flavor in spec["resourceGroups"][0]["flavors"]]


@pytest.mark.parametrize("name", [name for name, _ in shipped_profiles()])
def test_every_shipped_profile_can_be_adapted(name):
    adapter = adapter_for(make_plan(load_profile(name)))
    work = [adapter.manifest(job) for job in itertools.islice(adapter.plan.jobs(), 1)]
    work += [each for service in adapter.profile.services for each in services.objects(adapter, service)]
    assert work and all(
        body["metadata"]["labels"]["stormgpu.io/run"] == "plan" for _, body in [*work, *adapter.objects()]
    )


@pytest.mark.parametrize(
    ("profile", "words", "lacking"),
    [
        ({}, "", ""),
        ({"tenants": {"t": {"quota": 1, "borrow": 1}}}, "borrowing", "kube dra"),
        ({"tenants": {"t": {"quota": 1, "lend": 1}}}, "lending", "kube dra kai"),
        ({"tenants": {"t": {"weight": 2}}}, "weights", "kube dra"),
        ({"tenants": {"t": {"order": "strict"}}}, "strict order", "kube dra volcano kai"),
        ({"cohorts": {"c": {}}}, "cohorts", "kube dra volcano kai"),
        ({"admission_checks": {"c": {}}}, "admission checks", "kube dra volcano kai"),
        ({"load": [JOB | {"topology": "numa"}]}, "numa", "kube kueue volcano kai"),
        ({"load": [JOB | {"pods": 2}]}, "gang", "kube dra kueue"),
        ({"priorities": {"p": 1}, "load": [JOB, {"name": "b", "jobs": 1, "priority": "p"}]}, "preemption", "dra"),
    ],
)
def test_what_cannot_be_expressed_is_said(adapt, profile, words, lacking):
    said = {scheduler: adapt(scheduler, **profile).unsupported() for scheduler in SCHEDULERS}
    assert " ".join(scheduler for scheduler, lines in said.items() if lines) == lacking
    assert all(words in line for lines in said.values() for line in lines)


def test_plan_says_it_too():
    done = stormgpu("plan", "contention", "--scheduler", "dra")
    assert "warning: dra cannot express preemption" in done.stdout


@pytest.mark.parametrize(
    ("scheduler", "decider"), [("dra", "kube-scheduler"), ("kueue", "kueue"), ("volcano", "volcano-scheduler")]
)
def test_scheduler_means_the_component_that_decides(adapt, scheduler, decider):
    faults = [{"kind": "controller-kill", "target": "scheduler", "replica": "follower"}]
    profile = adapt(scheduler, lab={"replicas": {"scheduler": 2}}, faults=faults).profile
    assert (profile.faults[0].target, profile.lab.replicas) == (decider, {decider: 2})


@pytest.mark.parametrize("fault", [{"kind": "partition", "target": "kueue"}, {"kind": "admission-outage"}])
def test_a_fault_of_a_component_that_will_not_run_is_refused(adapt, fault):
    with pytest.raises(InputError, match=r"faults\.0.*kueue"):
        adapt("volcano", faults=[fault])


def test_kueue_gives_the_gpus_outside_any_quota_to_the_common_cohort(adapt):
    adapter = adapt("kueue", tenants={"hard": {"quota": 10}, "soft": {"quota": 6, "borrow": 2, "lend": 1}})
    shares = {
        name: gpu_shares(spec)[0] for name, spec in (specs(adapter, "ClusterQueue") | specs(adapter, "Cohort")).items()
    }
    assert {name: tuple(share.values())[1:] for name, share in shares.items()} == {
        "storm-x-hard": (10, 0),
        "storm-x-soft": (6, 2, 1),
        "storm-x-default": (0,),
        "storm-x": (16,),
    }


def test_kueue_splits_a_quota_over_models_only_if_a_job_names_one(adapt):
    pools = [{"pool": "h", "count": 3, "model": "H100"}, {"pool": "a", "count": 1, "model": "A100"}]
    for load, parts in ((JOB, [8]), (JOB | {"model": "A100"}, [6, 2])):
        adapter = adapt("kueue", [load], nodes=pools, tenants={"t": {"quota": 8}})
        assert [share["nominalQuota"] for share in gpu_shares(specs(adapter, "ClusterQueue")["storm-x-t"])] == parts
        assert bool(adapter.unsupported()) == (len(parts) > 1)


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.lists(st.integers(1, 10**4), min_size=1, max_size=6))
def test_a_split_adds_up_and_is_within_one_of_proportional(amount, sizes):
    parts = split(amount, sizes)
    assert sum(parts) == amount
    assert all(abs(part - amount * size / sum(sizes)) < 1 for part, size in zip(parts, sizes, strict=True))


def test_raw_settings_keep_their_yaml_types_and_are_laid_over_the_adapters(tmp_path):
    path = tmp_path / "p.yaml"
    path.write_text(
        "scheduler: kueue\nload: [{name: a, jobs: 1}]\n"
        "kueue: {wait_for_pods_ready: 5s, config: {waitForPodsReady: {blockAdmission: false}, x: [1, '1', 1.5, no]}}"
    )
    config = adapter_for(make_plan(load_profile(str(path)))).configs()["kueue"]
    assert (config["waitForPodsReady"]["blockAdmission"], config["waitForPodsReady"]["timeout"]) == (False, "5.000s")
    assert config["x"] == [1, "1", 1.5, "no"]


def test_volcano_promises_only_what_its_plugins_do(adapt):
    assert {"gang", "priority_order", "quota"} < set(adapt("volcano").promises())
    bare = adapt("volcano", volcano={"config": {"tiers": [{"plugins": [{"name": "predicates"}]}]}})
    assert not {"gang", "priority_order", "quota"} & set(bare.promises())


def test_volcano_uses_proportion_for_weights_and_capacity_for_quotas(adapt):
    for tenant, plugin, queue in (
        ({"weight": 3}, "proportion", {"weight": 3}),
        ({"quota": 4, "borrow": 2, "lend": 1}, "capacity", {"capability": {"nvidia.com/gpu": 6}}),
    ):
        adapter = adapt("volcano", tenants={"t": tenant})
        assert {"name": plugin} in adapter.configs()["volcano-scheduler"]["tiers"][0]["plugins"]
        assert queue.items() <= specs(adapter, "Queue")["storm-x-t"].items()


@pytest.mark.parametrize(
    ("profile", "words"),
    [({"load": [JOB | {"gpus": 33}]}, "32 devices"), ({"lab": {"kubernetes": "1.33.4"}}, "1.34 or later")],
)
def test_dra_refuses_what_its_api_cannot_hold(adapt, profile, words):
    with pytest.raises(InputError, match=words):
        adapt("dra", **profile)


@pytest.mark.parametrize(("tenant", "words"), [({"quota": 32}, "its own quota"), ({"weight": 2}, "fair sharing")])
def test_kueue_says_when_priorities_will_not_reach_across_tenants(adapt, tenant, words):
    load = [JOB | {"tenant": "t"}, {"name": "b", "jobs": 1, "tenant": "u", "priority": "p"}]
    [said] = adapt("kueue", load, tenants={"t": tenant, "u": tenant}, priorities={"p": 1}).unsupported()
    assert words in said


def test_kai_gets_every_limit_in_writing_since_one_that_is_left_out_is_0(adapt):
    tenants = {"soft": {"quota": 6, "borrow": 2, "weight": 3}, "free": {}}
    queues = specs(adapt("kai", [JOB | {"tenant": "free"}], tenants=tenants), "Queue")
    assert {name: tuple(spec["resources"]["gpu"].values()) for name, spec in queues.items()} == {
        "storm-x-soft": (6, 8, 3),
        "storm-x-free": (0, -1, 1),
    }
    assert {spec["resources"][name]["limit"] for spec in queues.values() for name in ("cpu", "memory")} == {-1}


@pytest.mark.parametrize(("load", "least"), [({}, "4"), ({"min_pods": 2}, "2"), ({"pod_retries": 1}, None)])
def test_kai_is_told_of_a_gang_and_a_job_always_has_a_class(adapt, load, least):
    adapter = adapt("kai", [JOB | {"pods": 4} | load])
    _, body = adapter.manifest(next(adapter.plan.jobs()))
    assert body["metadata"]["annotations"].get("kai.scheduler/batch-min-member") == least
    assert body["spec"]["template"]["spec"]["priorityClassName"] == "storm-x"


def test_kai_has_the_actions_that_are_left_on_and_one_binder(adapt):
    config = adapt("kai", kai={"consolidation": False, "preempt": False}).configs()["kai-scheduler"]
    assert config == {"actions": "allocate, reclaim, stalegangeviction"}
    with pytest.raises(InputError, match="kai-binder"):
        adapt("kai", lab={"replicas": {"kai-binder": 2}})


def test_a_native_gang_has_its_podgroup_and_a_single_pod_none(adapt):
    gang = {"name": "gang", "jobs": 1, "pods": 4, "min_pods": 3, "priority": "p", "topology": "rack"}
    load = [gang, JOB, {"name": "loose", "jobs": 1, "pods": 2, "pod_retries": 1}]
    adapter = adapt("kube-gang", load, priorities={"p": 1}, nodes=[{"racks": 2}])
    jobs = {job.load: job for job in adapter.plan.jobs()}
    [(_, group)] = adapter.companions(jobs["gang"])
    pod = adapter.manifest(jobs.pop("gang"))[1]["spec"]["template"]["spec"]
    assert group["spec"] == {
        "schedulingPolicy": {"gang": {"minCount": 3}},
        "disruptionMode": {"all": {}},
        "priorityClassName": pod["priorityClassName"],
        "schedulingConstraints": {"topology": [{"key": "stormgpu.io/rack"}]},
    }
    assert pod["schedulingGroup"] == {"podGroupName": group["metadata"]["name"]}
    assert adapter.gates() == {"GenericWorkload": True, "TopologyAwareWorkloadScheduling": True}
    assert not any(adapter.companions(job) or "schedulingGroup" in str(adapter.manifest(job)) for job in jobs.values())


def test_native_gangs_need_their_kubernetes_through_every_upgrade(adapt):
    with pytest.raises(InputError, match=r"needs Kubernetes 1\.37 or later, not 1\.36"):
        adapt("kube-gang", faults=[{"kind": "upgrade", "target": "kubernetes", "to": "1.36"}])


@pytest.mark.parametrize(("scheduler", "served"), [("kube", True), ("kueue", True), ("volcano", False)])
def test_dra_serves_the_gpus_of_one_pool_where_the_scheduler_can_use_them(adapt, scheduler, served):
    adapter = adapt(scheduler, nodes=[{"pool": "new", "count": 1, "served_by": "dra"}, {"pool": "old", "count": 1}])
    assert [adapter.sliced(node) for node in adapter.plan.nodes] == [served, False]
    assert adapter.gates() == ({"DRAExtendedResource": True} if served else {})
    assert bool(adapter.unsupported()) != served
