import pytest

from stormgpu.spec.workload import NodePool, Poisson
from tests.spec.profiles import LOAD, read, refusal


def test_sets_by_name_by_index_and_where_nothing_was(tmp_path):
    overrides = ["load.train.jobs=3", "load.0.arrival={poisson: 2/s}", "lab.replicas.scheduler=2", "nodes.gpu.count=9"]
    profile = read(tmp_path, LOAD + "seed: 1", overrides=overrides, seed=0)
    assert (profile.load[0].jobs, profile.load[0].arrival) == (3, Poisson(2))
    assert (profile.lab.copies("kube-scheduler"), profile.nodes, profile.seed) == (2, [NodePool(count=9)], 0)


def test_null_removes(tmp_path):
    text = LOAD + "tenants: {a: {quota: 1}}\nfaults: [{kind: node-loss}, {kind: node-flap, pool: gpu}]"
    profile = read(tmp_path, text, overrides=["tenants.a.quota=null", "faults.node-flap=null"])
    assert profile.tenants["a"].quota is None
    assert [fault.kind for fault in profile.faults] == ["node-loss"]


def test_leaves_an_alias_alone(tmp_path):
    profile = read(tmp_path, LOAD + "tenants: {a: &q {quota: 1}, b: *q}", overrides=["tenants.a.quota=2"])
    assert [tenant.quota for tenant in profile.tenants.values()] == [2, 1]


@pytest.mark.parametrize("override", ["checks.queue_wait.p99.9=3s", "checks.queue_wait={p99.9: 3s}"])
def test_reaches_into_a_check(tmp_path, override):
    profile = read(tmp_path, LOAD + "checks: [queue_wait: {p99.9: 1s}]", overrides=[override])
    assert [(check.stat, check.limit) for check in profile.checks] == [("p99.9", 3)]


def test_a_path_starts_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "jobs.csv").touch()
    monkeypatch.chdir(tmp_path / "here")
    profile = read(tmp_path, LOAD, overrides=["load.0={name: a, trace: jobs.csv}"])
    assert profile.load[0].trace == str((tmp_path / "here" / "jobs.csv").resolve())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed", "expected KEY=VALUE"),
        ("seed=", "expected KEY=VALUE"),
        ("lab..timers=stock", "expected KEY=VALUE"),
        ("load.trian.jobs=1", "did you mean 'train'"),
        ("load.1.jobs=1", "unknown item '1'"),
        ("load.train.job=1", "--set 'load.train.job=1': load.0.job: unknown key"),
        ("load.train.jobs=[", "not valid YAML"),
        ("timout=null", "nothing to remove"),
        ("faults.node-loss.at=1s", "use an index: 0, 1"),
    ],
)
def test_refuses(tmp_path, override, message):
    assert message in refusal(tmp_path, LOAD + "faults: [kind: node-loss, kind: node-loss]", overrides=[override])
