import pytest

from tests.spec.profiles import plan, refusal

BASE = """\
nodes: [{pool: big, count: 6, racks: 2}, {pool: small, count: 4, gpus: 1}]
load: [{name: gang, jobs: 10, pods: 10, arrival: {constant: 1/s}}]
"""


def injects(folder, *faults, seed=0):
    return plan(folder, BASE + f"faults: [{', '.join(f'{{{keys}}}' for keys in faults)}]", seed=seed).faults


@pytest.mark.parametrize(
    ("selector", "count", "prefix"),
    [
        ("at: 1s", 1, ""),
        ("pool: small", 1, "small"),
        ("rack: big-rack-1", 3, ("big-3", "big-4", "big-5")),
        ("rack: big-rack-1, count: 2", 2, ("big-3", "big-4", "big-5")),
        ("pool: big, share: 40%", 3, "big"),
        ("share: 70%", 7, ""),
        ("nodes: [big-1, small-2, big-1]", 2, ("big-1", "small-2")),
    ],
)
def test_selects(tmp_path, selector, count, prefix):
    (inject,) = injects(tmp_path, f"kind: node-loss, {selector}")
    assert inject.count == len(inject.nodes) == len(set(inject.nodes)) == count
    assert all(name.startswith(prefix) for name in inject.nodes)


def test_choices_left_to_the_run_keep_their_candidates(tmp_path):
    busiest, pods, filtered, component = injects(
        tmp_path,
        "kind: gpu-failure, gpus: 2, pick: busiest, count: 2",
        "kind: pod-kill, count: 30",
        "kind: pod-kill, pool: small, share: 50%",
        "kind: controller-kill, target: scheduler",
    )
    assert (busiest.nodes, busiest.count) == (tuple(f"big-{index}" for index in range(6)), 2)
    assert (pods.nodes, pods.fault.count, len(filtered.nodes), component.nodes) == ((), 30, 4, ())


def test_picks_follow_the_seed_and_avoid_overlapping_faults(tmp_path):
    faults = (
        "kind: node-loss, count: 4",
        "kind: node-drain, count: 3, at: 1s",
        "kind: node-flap, rack: big-rack-0, at: 9s",
    )
    plans = [injects(tmp_path, *faults, seed=seed) for seed in range(8)]
    assert all(len({name for inject in planned for name in inject.nodes}) == 10 for planned in plans)
    assert len({planned[0].nodes for planned in plans}) > 1
    assert injects(tmp_path, *faults, seed=0) == plans[0]


def test_overlaps_only_when_it_must(tmp_path):
    first, second = injects(tmp_path, "kind: node-loss, count: 8", "kind: node-drain, count: 4")
    assert (len(set(second.nodes)), len({*first.nodes, *second.nodes})) == (4, 10)


def test_repeats_in_time_order(tmp_path):
    found = injects(
        tmp_path, "kind: pod-kill, at: 1s, every: 4s", "kind: node-flap, at: 20s, every: 1s", "kind: pod-kill"
    )
    assert [(inject.at_s, inject.id) for inject in found] == [
        (0, "pod-kill-1"),
        (1, "pod-kill-2"),
        (5, "pod-kill-3"),
        (9, "pod-kill-4"),
        (20, "node-flap-1"),
    ]


def test_jitter_only_delays(tmp_path):
    found = injects(tmp_path, "kind: pod-kill, every: 10s, times: 20, jitter: 2s")
    assert [0 < inject.at_s - 10 * index < 2 for index, inject in enumerate(found)] == [True] * 20


@pytest.mark.parametrize(("when", "pods"), [("job: gang-3, bound: 45%", 5), ("running: 7%", 7), ("pending: 50", 50)])
def test_a_trigger_becomes_a_number_of_pods(tmp_path, when, pods):
    (inject,) = injects(tmp_path, f"kind: node-loss, when: {{{when}}}")
    assert inject.trigger_pods == pods


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("kind: node-loss, count: 11", "profile.yaml:3: faults.0: `count` asks for 11 nodes, but there are only 10"),
        ("kind: node-loss, pool: small, count: 5", "only 4"),
        ("kind: node-loss, nodes: big-9", "unknown node 'big-9'; did you mean"),
        ("kind: node-loss, nodes: 2", "write `count: 2`"),
        ("kind: node-loss, nodes: big-0, pool: small", "unknown node in pool small"),
        ("kind: node-loss, rack: big-rack-2", "unknown rack"),
        ("kind: gpu-failure, gpus: 2, nodes: [big-0, small-0]", "on small-0, which has 1"),
        ("kind: controller-kill, target: controller-manager, replica: follower", "has no follower"),
        ("kind: pod-kill, job: gang-10", "the plan has gang-0 to gang-9"),
        ("kind: pod-kill, job: gang-0, count: 11", "only 10 are planned"),
        ("kind: node-loss, when: {job: gang-0, bound: 11}", "would never fire"),
        ("kind: pod-kill, every: 1ms", "limit of 5,000"),
    ],
)
def test_refuses(tmp_path, keys, message):
    assert message in refusal(tmp_path, BASE + f"faults: [{{{keys}}}]")
