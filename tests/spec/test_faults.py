import pytest

from stormgpu.spec.faults import Fault, Trigger
from tests.spec.profiles import LOAD, read, refusal


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("kind: node-loss", {"for_s": None}),
        ("kind: node-loss, delete: true", {"for_s": 0, "delete": True}),
        ("kind: node-drain, nodes: gpu-1", {"for_s": None, "nodes": ["gpu-1"]}),
        ("kind: node-flap, target: busiest", {"for_s": 10, "pick": "busiest"}),
        ("kind: gpu-failure, nodes: busiest", {"for_s": None, "pick": "busiest"}),
        ("kind: pod-kill", {"for_s": 0, "count": 1}),
        ("kind: controller-kill, target: etcd", {"for_s": 7, "target": "etcd"}),
        ("kind: controller-kill, target: etcd, for: forever", {"for_s": None, "target": "etcd"}),
        ("kind: controller-pause, target: scheduler", {"for_s": 10, "target": "kube-scheduler"}),
        ("kind: partition, target: nodes, mode: reset", {"for_s": 10, "mode": "reset"}),
        ("kind: latency, delay: 200ms", {"for_s": 10, "delay_s": 0.2}),
        ("kind: node-loss, when: {pending: 5}", {"when": Trigger(state="pending", count=5)}),
        ("kind: node-loss, when: {job: a-0, bound: 50%}", {"when": Trigger(state="bound", share=0.5, job="a-0")}),
    ],
)
def test_defaults(tmp_path, keys, expected):
    (fault,) = read(tmp_path, LOAD + f"lab: {{restart_delay: 7s}}\nfaults: [{{{keys}}}]").faults
    assert fault == Fault(kind=keys.split()[1].rstrip(","), **expected)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("at: 1s", "`kind` is missing"),
        ("kind: node-loss, mode: drop", "mode: does not apply to node-loss"),
        ("kind: pod-kill, for: 1s", "for: does not apply to pod-kill"),
        ("kind: node-loss, target: scheduler", "needs one of these targets: nodes"),
        ("kind: controller-kill", "needs one of these targets: scheduler"),
        ("kind: controller-kill, target: schedular", "did you mean 'scheduler'"),
        ("kind: partition, target: etcd", "needs one of these targets"),
        ("kind: partition, target: scheduler, count: 2", "selects nodes, but the target is scheduler"),
        ("kind: partition, replica: all", "needs a `target`"),
        ("kind: latency", "needs a `delay`"),
        ("kind: node-loss, count: 1, share: 50%", "not both"),
        ("kind: node-loss, when: {pending: 1}, every: 1s", "not both"),
        ("kind: node-loss, times: 2", "needs `every`"),
        ("kind: node-loss, delete: true, for: forever", "cannot be forever"),
        ("kind: node-loss, target: busiest, pick: random", "contradicts"),
        ("kind: node-loss, when: {load: train}", "faults.0.when: needs exactly one of"),
        ("kind: node-loss, when: {bound: 1.0}", "such as 50% or 100%"),
        ("kind: request-hold, resource: pods", "needs one of these targets: scheduler"),
        ("kind: request-hold, target: scheduler", "needs `resource`"),
        ("kind: request-hold, target: scheduler, resource: pods, for: 0s", "must be above 0s"),
        ("kind: watch-delay, target: scheduler, resource: Pod", "a plural in lower case"),
        ("kind: answer-loss, target: scheduler, resource: pods, verb: get", "is for writes"),
        ("kind: relist, target: scheduler, resource: pods, for: forever", "cannot be forever"),
        ("kind: object-delete, object: train-0", "expected Kind/name"),
        ("kind: object-patch, object: Job/train-0, patch: suspend", "a mapping to merge"),
        ("kind: object-patch, object: Job/train-0, patch: [op: remove]", "needs an `op` and a `path`"),
        ("kind: pod-kill, graceful: true, exit_code: 0", "does not choose how it exits"),
        ("kind: pod-kill, load: trian", "did you mean 'train'"),
    ],
)
def test_refuses(tmp_path, keys, message):
    assert message in refusal(tmp_path, LOAD + f"faults: [{{{keys}}}]")


def test_plans_add_their_faults_and_checks(tmp_path):
    (tmp_path / "own.yaml").write_text("- kind: node-loss")
    (tmp_path / "extra.yaml").write_text(
        "faults: [kind: node-flap]\nchecks: [queue_wait: {max: 1s}, queue_wait: {max: 2s}]"
    )
    text = LOAD + "faults: own.yaml\nchecks: [queue_wait: {max: 1s}]"
    profile = read(tmp_path, text, faults=str(tmp_path / "extra.yaml"))
    assert [fault.kind for fault in profile.faults] == ["node-loss", "node-flap"]
    assert [check.limit for check in profile.checks] == [1, 2]


def test_a_plan_s_mistakes_come_with_the_profile_s(tmp_path):
    (tmp_path / "extra.yaml").write_text("\n- {kind: node-loss, at: soon}")
    message = refusal(tmp_path, LOAD + "faults: absent", faults=str(tmp_path / "extra.yaml"))
    assert "profile.yaml:2: faults: no file absent" in message
    assert "extra.yaml:2: 0.at: expected a duration" in message
