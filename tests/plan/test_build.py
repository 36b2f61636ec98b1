import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.plan.build import make_plan
from stormgpu.plan.operations import Submit
from stormgpu.spec.policies import Tenant
from tests.spec.profiles import LOAD, plan

RANDOM = (
    "name: a, jobs: 30, arrival: {poisson: 5/s}, gpus: {choice: [1, 2]}, runtime: {lognormal: {median: 2s, p95: 8s}}"
)


def test_defaults(tmp_path):
    planned = plan(tmp_path, LOAD)
    assert [(node.name, node.gpus) for node in planned.nodes] == [(f"gpu-{index}", 8) for index in range(4)]
    assert (planned.tenants, planned.priorities, planned.job_count) == ({"default": Tenant()}, {}, 10)
    assert next(planned.jobs()) == Submit(at_s=0, job="train-0", load="train", tenant="default")
    assert planned.warnings == planned.notes == []


def test_every_key_of_a_load_reaches_its_jobs(tmp_path):
    text = """\
priorities: {low: 1}
load:
  - {name: a, jobs: 2, start: 3s, arrival: lockstep, tenant: t, priority: low, model: H100, pods: 3, gpus: 2,
     cpu: 500m, memory: 1Ki, runtime: 4s, failure_rate: 100%, grace: 5s, shutdown: 2s}
  - {name: b, jobs: 1, kind: pod, runtime: forever, failure_rate: 1}
"""
    endless, _, last = plan(tmp_path, text).jobs()
    assert (endless.kind, endless.runtime_s, endless.fails) == ("Pod", None, False)
    assert (last.at_s, last.job, last.tenant, last.priority, last.lockstep) == (4, "a-1", "t", "low", True)
    assert (last.pods, last.gpus, last.cpu_milli, last.memory_bytes, last.models) == (3, 6, 500, 1024, ("H100",))
    assert (last.runtime_s, last.fails, last.grace_s, last.shutdown_s) == (4, True, 5, 2)


def test_draws_are_the_same_on_every_python(tmp_path):
    *_, last = plan(tmp_path, f"load: [{{{RANDOM}}}]", seed=7).jobs()
    assert (last.at_s, last.gpus, last.runtime_s) == (6.968048, 2, 1.239996)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 2**63 - 2))
def test_only_the_seed_changes_a_load_s_draws(tmp_path_factory, seed):
    def jobs(loads, seed=seed):
        return list(plan(tmp_path_factory.getbasetemp(), f"load: [{loads}]", seed=seed).jobs())

    alone = jobs(f"{{{RANDOM}}}")
    mixed = jobs(f"{{{RANDOM.replace('name: a', 'name: a-1')}}}, {{{RANDOM}}}")
    assert [job for job in mixed if job.load == "a"] == alone
    assert [job.at_s for job in mixed] == sorted(job.at_s for job in mixed)
    assert len({job.job for job in mixed}) == 60
    resized = jobs(f"{{{RANDOM}, cpu: {{uniform: {{min: 1, max: 4}}}}}}")
    assert [(job.at_s, job.runtime_s) for job in resized] == [(job.at_s, job.runtime_s) for job in alone]
    assert jobs(f"{{{RANDOM}}}", seed + 1) != alone


def test_the_order_of_a_choice_s_keys_is_irrelevant(tmp_path):
    one, other = (
        list(plan(tmp_path, f"load: [{{name: a, jobs: 20, gpus: {{choice: {{{weights}}}}}}}]").jobs())
        for weights in ("1: 3, 8: 1", "8: 1, 1: 3")
    )
    assert one == other


def test_racks_fill_in_order(tmp_path):
    nodes = plan(tmp_path, LOAD + "nodes: {pool: p, count: 5, racks: 2}").nodes
    assert [node.rack for node in nodes] == ["p-rack-0"] * 3 + ["p-rack-1"] * 2


def test_the_default_timeout_follows_the_plan_once(tmp_path):
    planned = plan(tmp_path, "load: [{name: a, jobs: 1, start: 1h}]\nfaults: [{kind: node-flap, every: 30m}]")
    again = make_plan(planned.profile)
    assert planned.profile.timeout_s == 3600 + 10 + 600
    assert (again.profile, again.faults, list(again.jobs())) == (planned.profile, planned.faults, list(planned.jobs()))


@pytest.mark.parametrize(
    ("keys", "rest", "warning"),
    [
        ("gpus: 9", "", "load a: 2 jobs can never fit a node"),
        ("memory: 1Ti", "", "can never fit a node"),
        ("pods: 5, gpus: 5", "", "can never fit the cluster"),
        ("pods: 5, gpus: 0", "nodes: {max_pods: 1}", "can never fit the cluster"),
        ("model: T4", "", "no node has the GPU model T4"),
        ("pods: 2, gpus: 2, tenant: t", "tenants: {t: {quota: 3}}", "can never fit the quota of t"),
        ("arrival: {constant: 1/m}", "timeout: 30s", "1 job will not be submitted before the timeout of 30s"),
        ("gpus: 1", "timeout: 30s\nfaults: [{kind: node-loss, at: 1m}]", "timeout of 30s: node-loss-1"),
        ("gpus: 1", "tenants: {t: {quota: 3}}", "a quota but no jobs: t"),
    ],
)
def test_warns(tmp_path, keys, rest, warning):
    (found,) = plan(tmp_path, f"load: [{{name: a, jobs: 2, {keys}}}]\n{rest}").warnings
    assert warning in found


def test_an_exact_fit_is_no_warning(tmp_path):
    text = "tenants: {t: {quota: 32}}\nload: [{name: a, jobs: 2, tenant: t, pods: 4, gpus: 8, cpu: 96, memory: 768Gi}]"
    assert plan(tmp_path, text).warnings == []
