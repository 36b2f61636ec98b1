from pathlib import Path

import msgspec
import pytest

from stormgpu.errors import InputError
from stormgpu.spec import shipped
from stormgpu.spec.load import load_profile, shipped_profiles
from stormgpu.spec.policies import Priority
from stormgpu.spec.profile import Check, Profile
from stormgpu.spec.workload import Choice, Fixed, LogNormal, NodePool, Poisson
from tests.spec.profiles import LOAD, read, refusal

CONTRACT = str(Path(__file__).with_name("contract.yaml"))


def test_the_contract_profile():
    profile = load_profile(CONTRACT)
    finetune, replay = profile.load
    assert (profile.name, profile.seed, profile.timeout_s, profile.lab.copies("kube-scheduler")) == (
        "contract",
        7,
        180,
        2,
    )
    assert profile.nodes == [NodePool(pool="h100", count=16)]
    assert profile.priorities["urgent"] == Priority(value=1000)
    assert (finetune.arrival, finetune.gpus) == (Poisson(25), Choice([1, 2, 8], [70, 20, 10]))
    assert (finetune.memory_bytes, finetune.runtime_s) == (Fixed(16 << 30), LogNormal(median=2, p95=8))
    assert Path(replay.trace).is_absolute()
    assert profile.checks[0] == Check(name="queue_wait", stat="p95", limit=10, options={"priority": "urgent"})


def test_survives_json(tmp_path):
    endless = read(tmp_path, "load: [{name: a, jobs: 1, runtime: {choice: [forever, 1s]}}]\nfaults: [kind: node-loss]")
    for profile in (load_profile(CONTRACT), endless):
        assert msgspec.json.decode(msgspec.json.encode(profile), type=Profile) == profile


def test_all_mistakes_come_at_once(tmp_path):
    text = """\
sead: 1
tenants: {vision: {quota: lots}}
load:
  - name: a
    job: 3
    tenant: vison
    arrival: {poison: 3/s}
faults:
  - {kind: node-lost}
  - {kind: node-loss, pool: gpus}
"""
    assert refusal(tmp_path, text).split("\n  ") == [
        "7 mistakes:",
        "profile.yaml:1: sead: unknown key 'sead'; did you mean 'seed'?",
        "profile.yaml:2: tenants.vision.quota: expected a whole number, got 'lots'",
        "profile.yaml:5: load.0.job: unknown key 'job'; did you mean 'jobs'?",
        "profile.yaml:6: load.0.tenant: unknown tenant 'vison'; did you mean 'vision'?",
        "profile.yaml:7: load.0.arrival: unknown arrival 'poison'; did you mean 'poisson'?",
        "profile.yaml:9: faults.0.kind: unknown kind of fault 'node-lost'; did you mean 'node-loss'?",
        "profile.yaml:10: faults.1.pool: unknown pool 'gpus'; did you mean 'gpu'?",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lab: {kueue: ../x}", "expected a version such as v0.17.8"),
        ("tenants: {a: {borrow: 4}}", "needs a `quota`"),
        ("tenants: {a: {quota: 4, lend: 5}}", "must be at most the `quota`"),
        ("tenants: {a: {cohort: x}}", "unknown cohort 'x'"),
        ("cohorts: {a: {parent: b}, b: {parent: a}}", "circle: a, b, a"),
        ("cohorts: {a: {borrow: 1}}", "applies only with a `parent`"),
        ("admission_checks: {scan: {answers: [redy]}}", "did you mean 'ready'"),
        ("admission_checks: {scan: {backoff: 500ms}}", "whole seconds"),
        ("kueue: {config: {webhook: {host: 0.0.0.0}}}", "the lab sets this"),
        ("volcano: {config: {tiers: [{plugins: [gang]}]}}", "expected a mapping"),
        ("volcano: {config: {tiers: [{plugins: [{name: extender}]}]}}", "traffic elsewhere"),
        ("volcano: {config: {metrics: {address: x}}}", "unknown key 'metrics'"),
        ("manifests: [{kind: Queue}]", "apiVersion, kind and metadata.name"),
        ("manifests: [{apiVersion: v1, kind: Secret, metadata: {name: a}}]", "holds no credentials"),
        ("lab: {replicas: {etcd: 2}}", "choose from 1, 3"),
        ("lab: {kubernetes: latest}", "such as 1.34.3"),
        ("lab: {binaries: nowhere}", "No such file"),
        ("lab: {flags: {scheduler: {v: 1, --v: 2}}}", "same as an earlier key"),
        ("tenants: {Team A: {}}", "try 'team-a'"),
        (f"tenants: {{{'t' * 31}: {{}}}}", "at most 30"),
        ("tenants: {a: {quota: }}", "got nothing"),
        ("priorities: {system-high: 5}", "reserves"),
        ("priorities: {high: 2000000000}", "must be from"),
        ("nodes: [{pool: a}, {pool: a}]", "already the pool of nodes.0"),
        ("nodes: [{count: 1}, {count: 2}]", "already a node called gpu-0"),
        ("nodes: {count: 2, racks: 3}", "at most the pool's 2 nodes"),
        ("nodes: {trace: profile.yaml, gpus: 2}", "does not apply with `trace`"),
        ("nodes: {model: H100 80GB}", "try 'H100-80GB'"),
        ("nodes: [{pool: a, count: 15000}, {pool: b, count: 15000}]", "limit of 20,000 nodes"),
    ],
)
def test_refuses_at_the_top(tmp_path, text, message):
    assert message in refusal(tmp_path, LOAD + text)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("gpus: 1", "give the number of `jobs`"),
        ("jobs: 1, trace: profile.yaml", "use `limit`"),
        ("jobs: 1, speedup: 2", "only with `trace`"),
        ("trace: absent.csv", "absent.csv: No such file"),
        ("jobs: 1, priority: high", "unknown priority 'high'"),
        ("jobs: 1, gpus: 1.5", "whole number"),
        ("jobs: 1, kind: Pod, pods: 2", "use `kind: Job`"),
        ("jobs: 1, grace: 1.5s", "whole seconds"),
        ("jobs: 1, gpus: {choice: {1: 0}}", "weight above 0"),
        ("jobs: 1, gpus: {uniform: {min: 4, max: 2}}", "at least `min`"),
        ("jobs: 1, runtime: {lognormal: {median: 0s, p95: 1s}}", "above 0"),
        ("jobs: 1, runtime: {exponential: {mean: forever}}", "expected a duration"),
        ("jobs: 1, arrival: {constant: 0/s}", "at least"),
        ("jobs: 1, arrival: {constant: 1/s, poisson: 1/s}", "exactly one arrival"),
        ("jobs: 1, arrival: {spike: {base: 0/s, peak: 1/s, at: 0s, for: 1s}}", "never arrive"),
        ("jobs: 4000, arrival: {constant: 1/d}", "limit of 3650 days"),
        ("jobs: 1}, {name: a, jobs: 1", "already the name of load.0"),
        ("jobs: 4000000}, {name: b, jobs: 4000000", "limit of 5,000,000"),
    ],
)
def test_refuses_in_a_load(tmp_path, keys, message):
    assert message in refusal(tmp_path, f"load: [{{name: a, {keys}}}]")


@pytest.mark.parametrize(
    "flag",
    [
        "bind-address",
        "--secure_port",
        "listen-client-urls",
        "etcd-servers",
        "anonymous-auth",
        "authorization-mode",
        "token-auth-file",
        "client-ca-file",
        "tls-cert-file",
        "service-account-key-file",
        "kubeconfig",
        "master",
        "config",
        "data-dir",
    ],
)
def test_flags_cannot_open_the_lab(tmp_path, flag):
    assert "could change the lab's" in refusal(tmp_path, LOAD + f"lab: {{flags: {{apiserver: {{{flag}: x}}}}}}")


def test_other_flags_pass_as_text(tmp_path):
    profile = read(tmp_path, LOAD + "lab: {flags: {apiserver: {--watch_cache: false, max-requests-inflight: 10}}}")
    assert profile.lab.flags == {"apiserver": {"watch-cache": "false", "max-requests-inflight": "10"}}


def test_shipped_names(tmp_path, monkeypatch):
    (tmp_path / "suite").mkdir()
    (tmp_path / "suite" / "tiny.yaml").write_text(LOAD + "description: >\n  Very\n  small.\n")
    monkeypatch.setattr(shipped, "PROFILES", tmp_path)
    assert shipped_profiles() == [("suite/tiny", "Very small.")]
    assert load_profile("suite/tiny").name == "tiny"
    with pytest.raises(InputError, match="did you mean 'suite/tiny'"):
        load_profile("suite/tini")
