"""A site's own queues, nodes and resources in the lab."""

import pytest

from stormgpu.errors import InputError
from stormgpu.plan.build import make_plan
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec.load import load_profile
from tests import site
from tests.program import VOLCANO, run, write_profile

MIG = "nvidia.com/mig-1g.10gb"
KUEUE = site.OBJECTS["kueue"]


def adapt(folder, profile):
    return adapter_for(make_plan(load_profile(str(write_profile(folder, **profile)))), "run-x")


def values(outcome, query):
    return [tuple(row.values()) for row in outcome.sql(query)]


@pytest.mark.parametrize(
    ("scheduler", "account"), [("kube", "maps"), ("kueue", "maps-cq"), ("volcano", "maps"), ("kai", "maps")]
)
def test_no_queue_is_made_beside_the_sites(tmp_path, scheduler, account):
    adapter = adapt(tmp_path, site.profile(tmp_path, scheduler))
    assert {resource.kind for resource, _ in adapter.setup()} <= {"Namespace", "ServiceAccount", "PriorityClass"}
    assert (adapter.account("maps"), adapter.rank("maps")) == (account, 50)
    _, job = adapter.manifest(next(adapter.plan.jobs()))
    assert job["metadata"]["namespace"] == "maps" and "steady" in str(job)
    assert not any("new one" in each for each in adapter.unsupported())


def test_without_such_manifests_a_profile_for_a_cluster_gets_new_ones(tmp_path):
    adapter = adapt(tmp_path, site.profile(tmp_path, "kueue", [site.kueue("ResourceFlavor", "spare")]))
    assert adapter.account("maps") == adapter.namespaces["maps"] == "storm-x-maps"
    assert any("tenants get new ones" in each for each in adapter.unsupported())


def test_a_tenant_that_names_no_queue_is_warned_of(tmp_path):
    profile = site.profile(tmp_path, "kueue")
    profile["tenants"]["voice"] = {}
    assert any("tenant voice names no `queue`" in each for each in adapt(tmp_path, profile).unsupported())


@pytest.mark.parametrize(
    ("scheduler", "keys", "said"),
    [
        ("kueue", {"queue": "mapz"}, "tenant maps: unknown LocalQueue in maps: 'mapz'; did you mean 'maps'?"),
        ("kueue", {"priority_class": "urgent"}, "unknown priority class 'urgent'"),
        ("kube", {"namespace": "mapss"}, "unknown namespace 'mapss'; did you mean 'maps'?"),
        ("kube", {"quota": 4, "namespace": "voice"}, "Remove its `quota`"),
        ("volcano", {"queue": "other"}, "choose from maps, voice, default"),
        ("kai", {"queue": "all"}, "the Queue all takes no jobs"),
    ],
)
def test_what_a_tenant_names_must_be_there(tmp_path, scheduler, keys, said):
    profile = site.profile(tmp_path, scheduler)
    profile["tenants"]["maps"] |= keys
    with pytest.raises(InputError) as caught:
        adapt(tmp_path, profile)
    assert said in f"{caught.value} {caught.value.hint}"


def test_a_quota_of_the_profiles_comes_beside_the_sites(tmp_path):
    profile = site.profile(tmp_path, "kube")
    profile["tenants"] |= {"maps": {"namespace": "maps", "quota": 4}, "voice": {"namespace": "elsewhere"}}
    adapter = adapt(tmp_path, profile)
    assert [body["metadata"]["name"] for kind, body in adapter.setup() if kind.kind == "ResourceQuota"] == [
        "storm-x-gpus"
    ]
    assert any("the manifests have no namespace elsewhere" in each for each in adapter.unsupported())


def test_the_judge_knows_of_a_wait_for_pods_that_the_config_turns_on(tmp_path):
    config = {"waitForPodsReady": {"timeout": "1m30s"}}
    profile = {"scheduler": "kueue", "kueue": {"config": config}, "load": [{"name": "a", "jobs": 1, "pods": 2}]}
    adapter = adapt(tmp_path, profile)
    assert [each.seconds for each in adapter.timers().values()] == [90, 60]
    assert adapter.configs()["kueue"]["waitForPodsReady"] == config["waitForPodsReady"]
    assert "gang" in adapter.promises() and not adapter.unsupported()


def test_a_kai_queue_needs_its_parent(tmp_path):
    with pytest.raises(InputError, match="unknown parentQueue of maps: 'all'"):
        adapt(tmp_path, site.profile(tmp_path, "kai", site.OBJECTS["kai"][1:]))


def test_a_slip_in_a_namespace_does_not_take_a_quota_out_of_the_test(tmp_path):
    objects = [site.thing("v1", "Namespace", "maps"), site.thing("v1", "ResourceQuota", "gpus", "mapss"), site.RANK]
    with pytest.raises(InputError, match=r"mapssgpus\.yaml:1: unknown namespace 'mapss'"):
        adapt(tmp_path, site.profile(tmp_path, "kube", objects))


def test_kueue_offers_a_resource_only_in_the_flavors_that_have_it(tmp_path):
    nodes = [{"pool": "whole"}, {"pool": "mig", "model": "A100", "resources": {MIG: 7}}]
    load = [{"name": "a", "jobs": 1, "model": "H100"}, {"name": "b", "jobs": 1, "resources": {MIG: 1}}]
    adapter = adapt(tmp_path, {"scheduler": "kueue", "nodes": nodes, "load": load})
    (queue,) = (body for resource, body in adapter.setup() if resource.kind == "ClusterQueue")
    flavors = queue["spec"]["resourceGroups"][0]["flavors"]
    assert [each["resources"][-1] for each in flavors] == [{"name": MIG, "nominalQuota": n} for n in (0, "8Pi")]


@pytest.mark.lab
@pytest.mark.parametrize("scheduler", ["kube", "kueue", VOLCANO])
def test_jobs_go_through_the_sites_queues(tmp_path, scheduler):
    outcome = run(tmp_path, site.profile(tmp_path, scheduler))
    assert outcome.sound, outcome
    assert outcome.check("quota_respected")["verdict"] == "pass"
    assert values(outcome, "SELECT peak_gpus FROM tenant_usage WHERE tenant = 'maps'") == [(12,)]
    assert values(outcome, "SELECT DISTINCT rank FROM job_specs") == [(50,)]
    assert values(outcome, "SELECT DISTINCT account FROM limits WHERE account LIKE 'storm-%'") == []
    assert values(outcome, "SELECT count(*) > 0 FROM preemptions") == [(scheduler != "kube",)]


@pytest.mark.lab
@pytest.mark.parametrize(
    ("changed", "said"),
    [
        (site.cluster_queue("maps-cq", 8, "hoper"), "is inactive: Can't admit new workloads: references missing"),
        (
            site.kueue("ResourceFlavor", "hopper", spec={"nodeLabels": {"a": "b"}}),
            "hopper.yaml:1: ResourceFlavor hopper",
        ),
        (site.kueue("WorkloadPriorityClass", "steady", value="50"), "steady.yaml:1: WorkloadPriorityClass steady: "),
        (site.cluster_queue("voice-cq", -1), "voice-cq.yaml:1: ClusterQueue voice-cq: "),
    ],
)
def test_a_mistake_in_them_ends_the_run_before_its_load(tmp_path, changed, said):
    outcome = run(tmp_path, site.profile(tmp_path, "kueue", [*KUEUE, changed]))
    assert outcome.code == 2, outcome
    assert said in " ".join(outcome.output.split()) and "Submitting" not in outcome.output


@pytest.mark.lab
@pytest.mark.parametrize("scheduler", ["kube", "kueue", VOLCANO])
def test_pools_keep_to_their_taints_and_resources_and_grow(tmp_path, scheduler):
    nodes = [
        {"pool": "whole", "count": 1, "taints": ["nvidia.com/gpu=present"]},
        {"pool": "mig", "count": 1, "resources": {MIG: 3}},
        {"pool": "kept", "count": 0, "taints": ["team=maps"]},
    ]
    tolerant = {"tolerations": [{"key": "team", "value": "maps"}]}
    load = [
        {"name": "plain", "jobs": 2, "gpus": 8, "runtime": "20s"},
        {"name": "small", "jobs": 6, "resources": {MIG: 1}, "runtime": "20s"},
        {"name": "maps", "jobs": 2, "gpus": 8, "runtime": "20s", "pod": tolerant},
    ]
    faults = [{"at": "15s", "kind": "node-add", "pool": "kept", "count": 2}]
    outcome = run(tmp_path, {"scheduler": scheduler, "nodes": nodes, "load": load, "faults": faults})
    assert outcome.code == 0, outcome
    placed = "SELECT DISTINCT load, pool FROM pods JOIN jobs USING (job) JOIN nodes USING (node) ORDER BY ALL"
    assert values(outcome, placed) == [("maps", "kept"), ("plain", "whole"), ("small", "mig")]
    assert values(outcome, f"SELECT max(used) FROM bindings WHERE resource = '{MIG}'") == [(3,)]


@pytest.mark.lab
def test_a_kueue_that_is_told_to_ignore_the_load_ends_the_run(tmp_path):
    config = {"integrations": {"frameworks": ["batch/job"]}}
    load = [{"name": "a", "jobs": 1, "kind": "Pod"}]
    outcome = run(tmp_path, {"scheduler": "kueue", "kueue": {"config": config}, "load": load})
    assert outcome.code == 2 and "does not manage the bare pods" in outcome.output


@pytest.mark.lab
def test_an_evicted_job_goes_on_from_its_last_save(tmp_path):
    work = {"jobs": 1, "gpus": 4, "runtime": "100s", "priority": "low"}
    load = [
        {"name": "saves", "tenant": "saves", **work, "checkpoint": {"every": "50s", "resume": "10s"}},
        {"name": "plain", "tenant": "plain", **work},
        {"name": "urgent", "jobs": 1, "gpus": 8, "priority": "high", "start": "75s"},
    ]
    outcome = run(tmp_path, {"nodes": {"count": 1}, "priorities": {"low": 1, "high": 2}, "load": load})
    assert outcome.code == 0, outcome
    last_runs = "SELECT job, round(ended_s - started_s, -1) FROM pods WHERE succeeded AND gpus = 4 ORDER BY job"
    assert values(outcome, last_runs) == [("plain-0", 100), ("saves-0", 60)]
    shares = dict(values(outcome, "SELECT tenant, goodput FROM tenant_usage"))
    assert shares["plain"] < shares["saves"] < 1
