"""Identities, bypasses, time limits, actions and settings, as each adapter has them."""

import pytest

from stormgpu.capture.metrics import samples, sources_at
from stormgpu.errors import InputError
from stormgpu.schedulers.fit import Fit
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec.site import Metrics
from stormgpu.target import settings
from stormgpu.target.installation import changed_fields
from tests.schedulers.test_adapters import JOB, adapt  # noqa: F401

# ruff: noqa: F811
TEAM = {"tenants": {"t": {"quota": 4, "borrow": 2}}, "load": [JOB | {"tenant": "t"}]}


def bodies(adapter):
    return [adapter.manifest(job)[1] for job in adapter.plan.jobs()]


def test_pods_that_bypass_the_scheduler_fill_each_node_in_turn(adapt):
    load = [JOB | {"jobs": 5, "gpus": 4, "kind": "Pod", "bypass": "scheduler"}]
    nodes = [each["spec"]["nodeName"] for each in bodies(adapt("volcano", load, nodes={"count": 2}))]
    assert nodes == ["gpu-0", "gpu-0", "gpu-1", "gpu-1", "gpu-0"]
    assert "nodeName" not in bodies(adapt("dra", load))[0]["spec"]


def test_a_namespace_whose_jobs_all_bypass_kueue_does_not_opt_in(adapt):
    adapter = adapt("kueue", [JOB | {"tenant": "in"}, {"name": "b", "jobs": 1, "tenant": "out", "bypass": "queue"}])
    selector = adapter.configs()["kueue"]["managedJobsNamespaceSelector"]["matchLabels"]
    assert (adapter.namespace_labels("in"), adapter.namespace_labels("out")) == (selector, {})
    assert [each["spec"].get("suspend") for each in bodies(adapter)] == [True, None]


@pytest.mark.parametrize(
    ("scheduler", "fields"),
    [("kube", []), ("kueue", ["metadata.labels.kueue.x-k8s.io/queue-name", "spec.suspend"])],
)
def test_the_fields_that_a_job_must_change(adapt, scheduler, fields):
    adapter = adapt(scheduler)
    assert changed_fields(adapter, next(adapter.plan.jobs())) == fields


def test_a_time_limit_comes_before_a_clusters_own_deadline(adapt):
    adapter = adapter_for(adapt("kube", [JOB | {"time_limit": "3s"}]).plan, "run-x", Fit())
    assert bodies(adapter)[0]["spec"]["activeDeadlineSeconds"] == 3


@pytest.mark.parametrize(
    ("scheduler", "raised", "paused"),
    [
        ("kube", "gpu': '10'", "gpu': '0'"),
        ("kueue", "'nominalQuota': 8, 'borrowingLimit': 2", "'Hold'"),
        ("kai", "'quota': 8, 'limit': 10", "'quota': 0, 'limit': 0"),
        ("volcano", "'capability': {'nvidia.com/gpu': 10}", "'capability': {'nvidia.com/gpu': 0}"),
    ],
)
def test_a_new_quota_keeps_the_borrowing_limit_and_a_pause_admits_nothing(adapt, scheduler, raised, paused):
    adapter = adapt(scheduler, **TEAM)
    tenant = adapter.plan.tenants["t"].with_quota(8)
    assert raised in repr(list(adapter.requoted("t", tenant, paused=False)))
    assert paused in repr(list(adapter.requoted("t", tenant, paused=True)))


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        ({"faults": [{"kind": "queue-pause", "tenant": "default"}]}, "needs a tenant with a `quota`"),
        ({"faults": [{"kind": "quota-change", "tenant": "default"}]}, "needs `quota`"),
        ({"faults": [{"kind": "job-stop", "job": "a-1"}]}, "a-0 to a-0"),
        ({"load": [JOB | {"bypass": "queue", "pods": 2}]}, "single pod"),
        ({"tenants": {"t": {"namespace": "theirs", "priorities": []}}}, "that the run makes"),
        ({"metrics": {"urls": "https://me:secret@host/metrics"}}, "holds no password"),
        ({"requires": ["determinism"]}, "belongs under `checks`"),
    ],
)
def test_mistakes(adapt, profile, words):
    with pytest.raises(InputError, match=words):
        adapt("kube", **profile)


def test_settings_are_on_off_or_unknown(adapt):
    weighted = {"tenants": {"t": {"weight": 1}, "u": {"weight": 1}}, "load": [JOB | {"tenant": "t", "pods": 2}]}
    volcano, kueue = adapt("volcano", **weighted), adapt("kueue", **weighted, kube={"config": {"profiles": []}})
    assert settings.compare(volcano, volcano.configs()["volcano-scheduler"])[:2] == ([], [])
    stock = {"actions": "enqueue, allocate", "tiers": [{"plugins": [{"name": "gang"}, {"name": "proportion"}]}]}
    assert settings.compare(volcano, stock)[:2] == (["volcano's action reclaim"], [])
    assert settings.compare(kueue, {})[:2] == (["kueue's fairSharing"], ["kube-scheduler's profiles"])
    assert settings.compare(kueue, None).unknown == ["kueue's fairSharing", "kube-scheduler's profiles"]


def test_only_the_schedulers_own_series_are_kept():
    text = """# TYPE kueue_a counter
kueue_a{queue="x y"} 2
kueue_b_bucket{le="1"} 1
kueue_c NaN
go_threads 9
volcano_d{job_id="j"} 1
kube_pod_resource_request{resource="cpu"} 1
kube_pod_resource_request{resource="nvidia.com/gpu"} 4
"""
    assert samples(text) == [
        ("kueue_a", {"queue": "x y"}, 2),
        ("kube_pod_resource_request", {"resource": "nvidia.com/gpu"}, 4),
    ]


def test_a_token_goes_only_over_tls(monkeypatch):
    monkeypatch.setenv("STORMGPU_METRICS_TOKEN", "t")
    plain, secure = sources_at(Metrics(urls=["http://127.0.0.1:1", "https://127.0.0.1:2/m?x=1"]))
    assert (plain.endpoint.headers, plain.path) == ((), "/metrics")
    assert (secure.endpoint.headers, secure.path) == ((("Authorization", "Bearer t"),), "/m?x=1")
