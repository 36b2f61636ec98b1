"""Classes, pipelines, services and probes, from the profile to each scheduler's objects."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.plan.build import make_plan
from stormgpu.schedulers import services
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec.load import parse_profile
from tests.program import stormgpu
from tests.spec.profiles import LOAD, plan, read, refusal

GPU = "nvidia.com/gpu"
CLASSES = """
nodes: {count: 2, gpus: 8}
classes:
  gold: {floor: 4, cap: 8, concurrency: 3, max_wait: 5s, time_limit: 1m, deadline: 2m, price: 36/h, budget: 9}
  night: {windows: [{from: 10s, to: 20s, floor: 10}]}
load:
  - {name: a, class: gold, jobs: 2, pods: 2}
  - {name: b, class: night, jobs: 1, deadline: 1s}
"""
SERVICE = "services: [{name: chat, %s}]\n"
PROBE = LOAD + "probes: [{name: api, url: 'http://127.0.0.1/', %s}]\n"


def specs(adapter, kind):
    return [body["spec"] for resource, body in adapter.setup() if resource.kind == kind]


def test_a_class_gives_its_jobs_their_limits_and_is_held_to_its_own(tmp_path):
    planned = plan(tmp_path, CLASSES)
    assert [(job.tenant, job.time_limit_s, job.deadline_s) for job in planned.jobs()][1:] == [
        ("gold", 60, 120),
        ("night", None, 1),
    ]
    assert [(each.name, each.limit) for each in planned.profile.checks] == [
        ("queue_wait", 5),
        ("jobs_running", 3),
        ("cost", 9),
    ]


def test_a_resource_quota_keeps_a_floor_by_holding_the_others_down(tmp_path):
    planned = plan(tmp_path, CLASSES)
    ceilings = {t_s: [each.ceiling for each in tenants.values()] for t_s, tenants in planned.shifts.items()}
    assert ceilings == {10: [6, 12], 20: [8, 12]}
    quotas = [each["hard"] for each in specs(adapter_for(planned), "ResourceQuota")]
    assert quotas == [{f"requests.{GPU}": "8", "pods": "6"}, {f"requests.{GPU}": "12"}]


def test_kueue_and_volcano_are_told_in_their_own_terms(tmp_path):
    kueue, volcano = (adapter_for(plan(tmp_path, f"scheduler: {name}{CLASSES}")) for name in ("kueue", "volcano"))
    gpus, *_, pods = specs(kueue, "ClusterQueue")[0]["resourceGroups"][0]["flavors"][0]["resources"]
    assert (gpus["nominalQuota"], gpus["borrowingLimit"], gpus["lendingLimit"], pods["nominalQuota"]) == (4, 4, 0, 6)
    [(_, patch)] = kueue.respared(kueue.plan.shifts[10])
    assert patch["spec"]["resourceGroups"][0]["flavors"][0]["resources"][0]["nominalQuota"] == 2
    queue = specs(volcano, "Queue")[0]
    assert (queue["capability"], queue["guarantee"]) == ({GPU: 6}, {"resource": {GPU: 4}})
    assert volcano.manifest(next(volcano.plan.jobs()))[1]["metadata"]["annotations"] == {"sla-waiting-time": "5.000s"}
    assert "maximum wait" in " ".join(kueue.unsupported()) and "maximum wait" not in " ".join(volcano.unsupported())


def test_what_cannot_be_expressed_is_said(tmp_path):
    more = "  - {name: c, jobs: 1}\n  - {name: d, class: gold, jobs: 1}\n"
    said = " ".join(adapter_for(plan(tmp_path, CLASSES + more)).unsupported())
    assert all(words in said for words in ("the floor of gold", "the concurrency of gold", "deadlines", "budgets"))


@pytest.mark.parametrize(("floor", "gpus"), [(0, "0"), (3, "1"), (0, "{choice: {1: 1, 2: 1}}")])
def test_volcano_has_no_concurrency_that_is_no_number_of_gpus(tmp_path, floor, gpus):
    text = f"classes: {{c: {{concurrency: 2, floor: {floor}}}}}\nload: [{{name: a, class: c, jobs: 20, gpus: {gpus}}}]"
    adapter = adapter_for(plan(tmp_path, f"scheduler: volcano\n{text}"))
    assert "capability" not in specs(adapter, "Queue")[0] and "the concurrency of c" in " ".join(adapter.unsupported())


@pytest.mark.parametrize("rest", ["pods: 4, min_pods: 2}]", "}]\n" + SERVICE % "class: c"])
def test_a_count_of_pods_is_no_concurrency_for_these(tmp_path, rest):
    planned = plan(tmp_path, "classes: {c: {concurrency: 2}}\nload: [{name: a, class: c, jobs: 1, " + rest)
    assert planned.tenants["c"].max_pods is None
    assert "the concurrency of c" in " ".join(adapter_for(planned).unsupported())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LOAD + "classes: {c: {max_wait: 1s}}", "class c has a `max_wait`"),
        (LOAD + "classes: {c: {floor: 32}}", "these tenants get none: default"),
        ("load: [{name: a, jobs: 2, failure_rate: 100%}, {name: b, jobs: 1, after: a}]", "b will never be due"),
        (SERVICE % "for: 1m" + "timeout: 10s", "past the timeout of 10s"),
        (SERVICE % "", "no check judges a service"),
        (PROBE % "start: 1m", "probe api starts after"),
        (PROBE % "", "no check judges a probe"),
    ],
)
def test_warns(tmp_path, text, words):
    assert words in " ".join(plan(tmp_path, text).warnings)


def test_a_service_may_be_judged_through_its_probes(tmp_path):
    text = SERVICE % "" + "probes: [{name: api, service: chat}]\nchecks: [probe_errors: {max: 0%}]"
    assert not plan(tmp_path, text).warnings


def test_the_default_timeout_leaves_a_pipeline_its_time(tmp_path):
    text = "load: [{name: a, jobs: 1, runtime: 1h}, {name: b, jobs: 1, runtime: 2h%s}, {name: c, jobs: 1%s}]"
    apart, chained = (plan(tmp_path, text % keys).profile for keys in (("", ""), (", after: a", ", after_each: b")))
    assert chained.timeout_s - apart.timeout_s == 3 * 3600


@pytest.mark.parametrize("url", ["me:hunter2@127.0.0.1/", "me:hunter2/x@127.0.0.1/", "127.0.0.1/?a=1&api_key=hunter2"])
def test_a_secret_in_a_url_is_refused_and_not_repeated(tmp_path, url):
    said = refusal(tmp_path, f"{LOAD}probes: [{{name: a, url: 'http://{url}'}}]")
    assert re.search("holds no|gets passed on", said) and "hunter2" not in said


def test_a_url_may_only_look_like_a_secret(tmp_path):
    url = "http://[::1]:8000/@me?max_tokens=5&sort_key=a"
    assert read(tmp_path, f"{LOAD}probes: [{{name: a, url: '{url}'}}]").probes[0].url == url


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 10), st.none() | st.integers(10, 40)), min_size=1, max_size=3))
def test_a_floor_is_out_of_the_others_reach_or_said_not_to_be(bounds):
    written = [f"c{i}: {{floor: {floor}{f', cap: {cap}' if cap else ''}}}" for i, (floor, cap) in enumerate(bounds)]
    planned = make_plan(parse_profile(f"classes: {{{', '.join(written)}}}\n{LOAD}", "p"))
    said = " ".join(adapter_for(planned).unsupported())
    for name, own in planned.profile.classes.items():
        rest = sum(each.ceiling or 0 for other, each in planned.tenants.items() if other != name)
        assert planned.tenants[name].ceiling >= own.floor
        assert not own.floor or rest <= 32 - own.floor or f"the floor of {name}" in said


def test_stages_name_what_they_wait_for(tmp_path):
    text = "load: [{name: a, jobs: 2}, {name: b, jobs: 2, after: a}, {name: c, jobs: 2, after_each: [a, b]}]"
    jobs = {job.job: job for job in plan(tmp_path, text).jobs()}
    assert (jobs["b-1"].after_loads, jobs["c-1"].after_jobs) == (("a",), ("a-1", "b-1"))
    assert [name for name, job in jobs.items() if job.on_the_clock] == ["a-0", "a-1"]


@pytest.mark.parametrize("scheduler", ["kube", "dra", "kueue", "volcano"])
def test_a_replica_is_the_schedulers_own_bare_pod(tmp_path, scheduler):
    keys = "gpus: 2, startup: 3s, autoscale: {max: 9, target: 0.5}, demand: {0s: 1, 1m: 2}"
    adapter = adapter_for(plan(tmp_path, f"scheduler: {scheduler}\n{SERVICE % keys}"))
    (_, deployment), (_, autoscaler) = services.objects(adapter, adapter.profile.services[0])
    pod = deployment["spec"]["template"]
    assert ("kueue.x-k8s.io/queue-name" in pod["metadata"]["labels"]) == (scheduler == "kueue")
    assert ("resourceClaims" in pod["spec"], "schedulerName" in pod["spec"]) == (
        scheduler == "dra",
        scheduler == "volcano",
    )
    assert pod["metadata"]["annotations"]["stormgpu.io/startup-seconds"] == "3.0"
    assert autoscaler["spec"]["metrics"][0]["external"]["target"]["averageValue"] == "500m"
    assert adapter.profile.watched_until_s == 90


@pytest.mark.parametrize(
    ("name", "replicas"),
    [("scale-up", 6), ("scale-down", 2), ("tolerance", 20), ("beyond-capacity", 15), ("request-rate", 10)],
)
def test_plan_predicts_what_the_autoscaler_wants(name, replicas):
    rows = [line.split() for line in stormgpu("plan", f"hpa-{name}").stdout.splitlines() if line.startswith("model ")]
    assert rows[1][3] == str(replicas)


def test_a_body_is_text_or_json(tmp_path):
    bodies = [read(tmp_path, PROBE % keys).probes[0] for keys in ("body: 007", "body: {n: 1, s: '2'}", "rate: 1/s")]
    assert [(each.method, each.body) for each in bodies] == [
        ("POST", "007"),
        ("POST", '{"n":1,"s":"2"}'),
        ("GET", None),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (LOAD + "classes: {a: {floor: 4, cap: 2}}", "cap of 2 is below its floor of 4"),
        (LOAD + "classes: {a: {cap: 2, windows: [{from: 1s, to: 2s, floor: 4}]}}", "from 1s its cap"),
        (LOAD + "classes: {a: {windows: [{from: 1s, to: 3s, cap: 1}, {from: 2s, to: 4s, cap: 2}]}}", "overlap"),
        (LOAD + "classes: {a: {budget: 5}}", "needs a `price`"),
        (LOAD + "classes: {a: {floor: 20}, b: {floor: 13}}", "add up to 33 GPUs, and there are 32"),
        (LOAD + "classes: {a: {}}\ntenants: {a: {}}", "rename one"),
        ("classes: {gold: {}}\nload: [{name: a, jobs: 1, class: glod}]", "gold"),
        ("load: [{name: a, jobs: 1, after: b}, {name: b, jobs: 1, after: a}]", "wait for each other"),
        ("load: [{name: a, jobs: 1, after: a}]", "wait for each other"),
        ("load: [{name: a, jobs: 1}, {name: b, jobs: 2, after_each: a}]", "2 jobs and a only 1"),
        ("load: [{name: a, jobs: 1, runtime: forever}, {name: b, jobs: 1, after: a}]", "run for ever"),
        (SERVICE % "" + "faults: [{when: {running: 1}, kind: node-loss}]", "use `at`"),
        (SERVICE % "demand: 5", "needs `autoscale`"),
        (SERVICE % "demand: {5s: 1}, autoscale: {max: 2, target: 1}", "demand at 0s"),
        (SERVICE % "demand: 1, autoscale: {min: 3, max: 2, target: 1}", "at least `min`"),
        (SERVICE % "" + "checks: [replicas: {service: cat}]", "chat"),
        (PROBE % "headers: {Authorization: Bearer x}", "{env: VARIABLE}"),
        (LOAD + "probes: [{name: a, url: 'http://127.0.0.1/?sig=1'}]", "holds no secret"),
        (PROBE % "rate: 5000/s", "at most 200/s"),
        (PROBE % "service: chat", "service"),
        (PROBE % "method: HEAD, expect: {fields: a}", "has no body"),
        (LOAD + "classes: {c: {cap: 4}}\nfaults: [{kind: quota-change, tenant: c, quota: 1}]", "its `windows`"),
    ],
)
def test_refuses(tmp_path, text, words):
    assert words in refusal(tmp_path, text)
