"""The versions that upgrades lead through, and the steps that are refused."""

import pytest

from stormgpu.errors import InputError
from stormgpu.plan.build import make_plan
from stormgpu.spec.load import load_profile


def plan(tmp_path, text):
    (path := tmp_path / "p.yaml").write_text(f"load: [{{name: a, jobs: 1}}]\n{text}")
    return make_plan(load_profile(str(path)))


def upgrades(*steps):
    return (
        "faults: ["
        + ", ".join(f"{{kind: upgrade, at: {at}s, target: {what}, to: {to}}}" for at, what, to in steps)
        + "]"
    )


def test_each_starts_where_the_last_of_its_target_ended(tmp_path):
    steps = (30, "kubernetes", "1.35"), (5, "scheduler", "0.17.8"), (10, "kubernetes", "v1.35.4"), (40, "kueue", "mine")
    faults = [each.fault for each in plan(tmp_path, f"scheduler: kueue\n{upgrades(*steps)}").faults]
    assert [(each.target, each.version, each.to) for each in faults] == [
        ("kueue", "v0.19.2", "v0.17.8"),
        ("kubernetes", "1.34.3", "1.35.4"),
        ("kubernetes", "1.35.4", "1.35"),
        ("kueue", "v0.17.8", "mine"),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (upgrades((1, "kubernetes", "1.36")), "go to 1.35 first"),
        ("lab: {kubernetes: 1.37}\n" + upgrades((1, "kubernetes", "1.35.2")), "go to 1.36 first"),
        ("lab: {kubernetes: 1.37}\n" + upgrades((1, "kubernetes", "1.37.3")), "runs 1.37.3 by then already"),
        ("lab: {binaries: .}\n" + upgrades((1, "kubernetes", "1.35")), "leave lab.binaries out"),
        (upgrades((1, "kubernetes", "newest")), "expected a Kubernetes version"),
        (upgrades((1, "kueue", "v0.19.2")), "kueue does not run with the scheduler kube"),
        (upgrades((1, "scheduler", "1.35")), "try `target: kubernetes`"),
        ("scheduler: kueue\n" + upgrades((1, "kueue", "v0.19.2")), "start it on another version with lab.kueue"),
        (upgrades((1, "apiserver", "1.35")), "kubernetes"),
        ("faults: [{kind: upgrade, target: kubernetes}]", "upgrade needs `to`"),
        ("faults: [{kind: upgrade, to: 1.35}]", "needs one of these targets"),
        ("faults: [{kind: gpu-failure, method: taint}]", "only DRA's devices take a taint"),
        ("lab: {feature_gates: {dra-taints: true}}", "expected a feature gate's name"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, words):
    with pytest.raises(InputError, match=r"p\.yaml:\d+") as caught:
        plan(tmp_path, text)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("text", "version"),
    [
        ("scheduler: kube-gang", "1.37"),
        ("scheduler: kube-gang\nlab: {kubernetes: 1.34.3}", "1.34.3"),
        ("lab: {}", "1.34.3"),
    ],
)
def test_a_scheduler_brings_its_kubernetes_unless_one_is_named(tmp_path, text, version):
    assert plan(tmp_path, text).profile.lab.kubernetes == version
