"""A run's objects on a cluster that others use."""

import json

import pytest

from stormgpu.cli.cluster import print_yaml
from stormgpu.errors import InputError
from stormgpu.kube.leaders import leader_of
from stormgpu.kube.objects import decode_node
from stormgpu.plan.build import make_plan
from stormgpu.schedulers.fit import FLOOR, Existing, Fit
from stormgpu.schedulers.kueue.resources import WORKLOAD_PRIORITIES
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec.load import load_profile
from tests.persistent_lab import pod
from tests.program import write_profile

SCHEDULERS = ["kube", "dra", "kueue", "volcano", "kai"]


@pytest.fixture
def fitted(tmp_path):
    def build(fit=None, **profile):
        profile = {"load": [{"name": "a", "jobs": 1}], **profile}
        return adapter_for(make_plan(load_profile(str(write_profile(tmp_path, **profile)))), "run-x", fit or Fit())

    return build


def first_pod(adapter):
    return adapter.pod(next(adapter.plan.jobs()))


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_every_pod_is_below_everyone_elses_and_the_order_is_kept(fitted, scheduler):
    adapter = fitted(scheduler=scheduler, priorities={"low": -5, "high": 10**9})
    values = {body["metadata"]["name"]: body["value"] for _, body in adapter.setup() if "value" in body}
    assert values["storm-x-low"] < values["storm-x"] < values["storm-x-high"] < -(10**9)
    assert first_pod(adapter)["spec"]["priorityClassName"] == "storm-x"


def test_with_leave_to_preempt_priorities_are_as_written(fitted):
    adapter = fitted(Fit(preempts="anyone"), priorities={"high": 9})
    assert [body["value"] for _, body in adapter.setup() if "value" in body] == [9]
    assert "priorityClassName" not in first_pod(adapter)["spec"]


def test_on_openshift_no_uid_is_fixed_and_namespaces_opt_in_to_kueue(fitted):
    adapter = fitted(Fit(openshift=True), scheduler="kueue")
    assert "runAsUser" not in json.dumps(first_pod(adapter))
    assert next(adapter.setup())[1]["metadata"]["labels"]["kueue.openshift.io/managed"] == "true"
    assert first_pod(fitted())["spec"]["securityContext"]["runAsUser"]


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_what_a_tenant_names_is_used_and_not_made(fitted, scheduler):
    tenants = {"default": {"namespace": "team", "queue": "theirs", "priority_class": "gold"}}
    adapter = fitted(
        Fit(existing={"default": Existing(queue="theirs", priority=5)}), scheduler=scheduler, tenants=tenants
    )
    assert {resource.kind for resource, _ in adapter.setup()} <= {
        "PriorityClass",
        "WorkloadPriorityClass",
        "DeviceClass",
        "ResourceClaimTemplate",
    }
    _, body = adapter.manifest(next(adapter.plan.jobs()))
    assert (body["metadata"]["namespace"], body["metadata"]["name"]) == ("team", "storm-x-a-0")
    assert first_pod(adapter)["spec"]["priorityClassName"] == "gold"
    assert ("theirs" in json.dumps(body)) == (scheduler in ("kueue", "volcano", "kai"))


def test_a_pod_can_be_changed_but_stays_confined_and_labelled(fitted):
    work = {"name": "work", "env": [{"name": "HF_TOKEN", "value": "s3cret"}]}
    patch = {"metadata": {"labels": {"team": "ml", "stormgpu.io/run": "no"}}, "spec": {"containers": [work]}}
    settings = {"image": "mine", "command": ["train"], "runtime_class": "nvidia", "tolerations": [], "patch": patch}
    only = {"key": "pool", "operator": "In", "values": ["a"]}
    load = [{"name": "a", "jobs": 1, "model": "H100", "pod": {"image": "newer"}}]
    adapter = fitted(Fit(requirements=[only]), pod=settings, load=load)
    template = first_pod(adapter)
    [container] = template["spec"]["containers"]
    assert (container["image"], container["command"]) == ("newer", ["train"])
    assert [each["name"] for each in container["env"]] == ["STORMGPU_RUNTIME_SECONDS", "HF_TOKEN"]
    assert template["metadata"]["labels"].items() >= {"team": "ml", "stormgpu.io/run": "run-x"}.items()
    assert (template["spec"]["runtimeClassName"], template["spec"]["tolerations"]) == ("nvidia", [])
    [[[term]]] = (each.values() for each in template["spec"]["affinity"]["nodeAffinity"].values())
    assert len(term["matchExpressions"]) == 2 and only in term["matchExpressions"]


@pytest.mark.parametrize("spec", [{"nodeName": "x"}, {"priorityClassName": "x"}, {"affinity": {"nodeAffinity": {}}}])
def test_a_patch_cannot_escape(fitted, spec):
    with pytest.raises(InputError, match="stormgpu sets"):
        fitted(pod={"patch": {"spec": spec}})


@pytest.mark.parametrize(("preempts", "theirs", "value"), [("own", None, FLOOR), ("anyone", None, 0), ("own", 5, 5)])
def test_every_job_names_its_priority_to_kueue_which_would_give_it_the_clusters_default(
    fitted, preempts, theirs, value
):
    fit = Fit(preempts=preempts, existing={"default": Existing(priority=theirs)})
    adapter = fitted(fit, scheduler="kueue", tenants={"default": {"priority_class": "gold"} if theirs else {}})
    made = {body["metadata"]["name"]: body["value"] for each, body in adapter.setup() if each == WORKLOAD_PRIORITIES}
    _, body = adapter.manifest(next(adapter.plan.jobs()))
    assert made[body["metadata"]["labels"]["kueue.x-k8s.io/priority-class"]] == value


def test_an_abandoned_volcano_job_ends_and_is_not_started_again(fitted):
    adapter = fitted(scheduler="volcano", timeout="100s")
    spec = adapter.manifest(next(adapter.plan.jobs()))[1]["spec"]
    assert spec["tasks"][0]["template"]["spec"]["activeDeadlineSeconds"] == 400
    assert spec["policies"] == [{"events": ["PodEvicted"], "action": "RestartJob"}]


def test_leaders_are_found_in_openshifts_namespaces_and_a_mirror_is_known():
    def lease(name, namespace, holder):
        return {"metadata": {"name": name, "namespace": namespace}, "spec": {"holderIdentity": f"{holder}_id"}}

    def static(name, node, container):
        body = pod(name, namespace="openshift-kube-scheduler", nodeName=node, hostNetwork=True)
        body["metadata"]["annotations"]["kubernetes.io/config.mirror"] = "x"
        body["spec"]["containers"][0] |= {"name": container, "image": "registry.test:5000/scheduler:v1.33.1@sha256:0"}
        return body

    leases = [lease("kube-scheduler", "openshift-kube-scheduler", "m1"), lease("c1f6bfd2.kueue.x-k8s.io", "op", "k-1")]
    pods = [
        static("guard", "m1.zone", "guard"),
        *(static(f"s-{n}", f"{n}.zone", "kube-scheduler") for n in ("m0", "m1")),
    ]
    pods += [pod("k-1", namespace="other"), pod("k-1", namespace="op")]
    scheduler, kueue = (leader_of(component, leases, pods) for component in ("kube-scheduler", "kueue"))
    assert (scheduler.pod, scheduler.followers, scheduler.static, scheduler.version) == (
        pods[2],
        [pods[1]],
        True,
        "v1.33.1",
    )
    assert (kueue.pod, kueue.static) == (pods[4], False)
    assert leader_of("kube-scheduler", leases, []).pod is None
    assert leader_of("kube-scheduler", [lease("kube-scheduler", "hosted", "k-1")], pods) is None
    assert leader_of("kueue", [*leases, lease("kueue", "other", "k-1")], pods).ambiguous and not kueue.ambiguous


def test_volcano_keeps_no_gpus_from_other_people(fitted):
    adapter = fitted(scheduler="volcano", tenants={"default": {"quota": 8, "lend": 0}})
    assert "guarantee" not in repr(list(adapter.setup())) and "`floor` are ignored" in str(adapter.unsupported())


def test_a_node_that_the_load_cannot_use_is_not_among_its_own(fitted):
    def admits(*taints):
        body = {"metadata": {}, "spec": {"taints": [{"key": key, "effect": "NoSchedule"} for key in taints]}}
        return fitted().admitted_by(decode_node(json.dumps(body)))

    assert admits("nvidia.com/gpu", "node.kubernetes.io/not-ready") and not admits("dedicated")


def test_printed_yaml_means_the_same_to_kubectl(capsys):
    print_yaml([{"name": "n", "id": "12e3", "count": 3, "share": 0.5}])
    assert capsys.readouterr().out == "---\nname: 'n'\nid: '12e3'\ncount: 3\nshare: 0.5\n"
