"""A pool's labels, taints and resources, and the nodes that join it."""

import pytest

from stormgpu.spec.workload import Taint
from tests.spec.profiles import LOAD, plan, refusal

MIG = "nvidia.com/mig-1g.10gb"


def test_a_pool_passes_its_settings_to_its_nodes(tmp_path):
    pool = f"""
nodes:
  - labels: {{nvidia.com/gpu.product: A100, example.com/spot: true, example.com/role: }}
    taints: ["team=maps:NoExecute", reserved, {{key: example.com/slow, effect: PreferNoSchedule}}]
    resources: {{{MIG}: 56, ephemeral-storage: 1Ki}}
"""
    node = plan(tmp_path, LOAD + pool).nodes[0]
    assert (node.model, node.gpus, dict(node.resources)) == ("A100", 0, {MIG: 56, "ephemeral-storage": 1024})
    assert node.labels[1:] == (("example.com/spot", "true"), ("example.com/role", ""))
    assert node.taints == (
        Taint(key="team", value="maps", effect="NoExecute"),
        Taint(key="reserved"),
        Taint(key="example.com/slow", effect="PreferNoSchedule"),
    )


@pytest.mark.parametrize(
    ("keys", "gpus"),
    [
        (f"resources: {{{MIG}: 1}}", 0),
        ("resources: {amd.com/gpu: 1}", 0),
        ("resources: {amd.com/gpu: 1}, gpus: 2", 2),
        ("resources: {example.com/gpudirect-rdma: 1}", 1),
    ],
)
def test_a_resource_that_stands_for_gpus_takes_their_place(tmp_path, keys, gpus):
    assert next(plan(tmp_path, f"load: [{{name: a, jobs: 1, {keys}}}]").jobs()).gpus == gpus


@pytest.mark.parametrize(("wanted", "warned"), [(7, False), (8, True)])
def test_a_job_that_no_node_has_the_resources_for_is_warned_of(tmp_path, wanted, warned):
    text = f"nodes: [{{resources: {{{MIG}: 7}}}}]\nload: [{{name: a, jobs: 1, resources: {{{MIG}: {wanted}}}}}]"
    assert [MIG in each for each in plan(tmp_path, text).warnings] == [True] * warned


def test_the_timeout_leaves_time_for_work_on_other_resources(tmp_path):
    text = f"nodes: [{{count: 1, resources: {{{MIG}: 2}}}}]\n"
    text += f"load: [{{name: a, jobs: 20, runtime: 1h, resources: {{{MIG}: 1}}}}]"
    assert plan(tmp_path, text).profile.timeout_s == 2 * 11 * 3600


def test_added_nodes_go_on_from_their_pools_last_in_order_of_time(tmp_path):
    text = """
nodes: [{pool: old, count: 2, racks: 2}, {pool: new, count: 0, model: B200}]
load: [{name: a, jobs: 1, model: B200}]
faults:
  - {at: 9s, kind: node-add, pool: old}
  - {at: 1s, kind: node-add, pool: old, count: 2}
  - {at: 5s, kind: node-add, pool: new}
"""
    planned = plan(tmp_path, text)
    assert [inject.nodes for inject in planned.faults] == [("old-2", "old-3"), ("new-0",), ("old-4",)]
    assert [node.rack for node in planned.later_nodes] == ["old-rack-0", "old-rack-1", None, "old-rack-0"]
    assert (len(planned.nodes), planned.warnings) == (2, [])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("nodes: [{resources: {nvidia.com/gpu: 4}}]", "write it with the key `gpus`"),
        ("nodes: [{resources: {mig: 4}}]", "a resource with its domain"),
        ("nodes: [{resources: {a.b/c: 0.5}}]", "a whole amount of at least 1"),
        ("nodes: [{resources: {a.b/c: nan}}]", "nodes.0.resources.a.b/c"),
        ("nodes: [{labels: {stormgpu.io/pool: a}}]", "stormgpu sets stormgpu.io/pool"),
        ("nodes: [{labels: {a: NVIDIA H100}}]", "a value has at most 63"),
        ("nodes: [{model: A, labels: {nvidia.com/gpu.product: B}}]", "keep one"),
        ("nodes: [{taints: [node.kubernetes.io/not-ready]}]", "sets and lifts"),
        ("nodes: [{taints: ['a=b:Never']}]", "unknown effect"),
        ("nodes: [{taints: [a=b, a=c]}]", "the same key and effect"),
        (
            "nodes: [{count: 0}]\nfaults: [{kind: node-add}, {kind: node-loss}]",
            "only the nodes that are there at the start",
        ),
        ("nodes: [{count: 0}]", "there are no nodes"),
        ("nodes: [{pool: a}, {pool: b}]\nfaults: [{kind: node-add}]", "say which `pool` grows: a, b"),
        ("faults: [{kind: node-add, count: 20000}]", "more than the limit of 20,000 nodes"),
    ],
)
def test_mistakes(tmp_path, text, said):
    assert said in refusal(tmp_path, LOAD + text)
