"""YAML as people save it, and the limits on it."""

import contextlib

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.errors import InputError
from stormgpu.spec import limits
from tests.spec.profiles import LOAD, plan, read, refusal

TEXT = "description: Café\nload:\n  - name: train\n    jobs: 10\n"


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-32"),
        TEXT.encode("cp1252"),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("  ", "\xa0\xa0"),
        TEXT.replace("10", '"10"'),
        TEXT + "faults:\nchecks:\n---\n",
        f"```yaml\n{TEXT}```\n",
        '{"description": "Café", "load": [{"name": "train", "jobs": 10}]}',
    ],
)
def test_the_same_profile_however_saved(tmp_path, saved):
    profile = read(tmp_path, saved)
    assert msgspec.structs.replace(read(tmp_path, TEXT), origins=profile.origins) == profile


def test_yaml_retypes_nothing(tmp_path):
    profile = read(tmp_path, LOAD + "lab: {kubernetes: 1.30}\ntenants: {no: {}, 010: {}, 1e3: {}}")
    assert profile.lab.kubernetes == "1.30"
    assert list(profile.tenants) == ["no", "010", "1e3"]


def test_anchors_and_merges(tmp_path):
    profile = read(tmp_path, "load:\n- &base {name: a, jobs: 3, start: 5s}\n- {<<: *base, name: b, jobs: 4}")
    assert [(load.name, load.jobs, load.start_s) for load in profile.load] == [("a", 3, 5), ("b", 4, 5)]


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "profile.yaml:1: the file is empty"),
        ("- a", "no mapping"),
        (LOAD + "seed: 1\nseed: 2", "profile.yaml:3: duplicate key 'seed', first on line 2"),
        (LOAD + "---\n" + LOAD, "profile.yaml:3: a second YAML document"),
        ("load:\n\t- name: a", "profile.yaml:2: YAML allows no tab"),
        ("load: [{name: a", "not valid YAML"),
        ("load: [{name: a, jobs: 1,500}]", "a comma split a number"),
        ("load: [{name: a, jobs:5}]", "space after the colon"),
        ("load: !!python/tuple [1]", "tags"),
        ("load: &self [*self]", "alias *self needs a complete"),
        ("load: {<<: 3}", "merges only mappings"),
        ("[a]: 1", "a key must be a name"),
        (LOAD + "description: \x07", "profile.yaml:2: remove the control character U+0007"),
        ('description: "\\UFFFFFFFF"', "not valid YAML"),
        (b"PK\x03\x04", "Excel"),
        (LOAD.encode("utf-16-le"), "NUL byte"),
        pytest.param("[" * 10_000, "nested deeper", id="deep"),
        pytest.param(ALIAS_BOMB, "with aliases expanded", id="aliases"),
        pytest.param("#" * (limits.PROFILE_BYTES + 1), "limit of 1 MiB", id="large"),
    ],
)
def test_refuses(tmp_path, text, message):
    assert message in refusal(tmp_path, text)


RICH = """\
lab: {replicas: {scheduler: 2}, flags: {scheduler: {v: 2}}}
nodes: [{pool: p, count: 4, racks: 2, memory: 1Gi}]
priorities: {low: {value: 1, preempts: no}}
tenants: {t: {quota: 4}}
load:
- {name: a, jobs: 9, tenant: t, priority: low, gpus: {choice: {1: 1, 2: 3}},
   runtime: {lognormal: {median: 1s, p95: 2s}}}
- {name: b, jobs: 9, arrival: {spike: {base: 1/s, peak: 9/s, at: 1s, for: 2s, every: 5s}},
   pods: {uniform: {min: 1, max: 2}}}
faults:
- {kind: node-loss, every: 2s, jitter: 1s, rack: p-rack-0, share: 50%}
- {kind: pod-kill, when: {job: a-0, bound: 1}, count: 1}
"""
WORDS = ["0", "0s", "0/s", "-1", "1e99", "1e-99/s", "null", "[]", "{}", "[[1]]", "{a: {}}", "forever", "busiest", "''"]


def test_the_undamaged_profile_plans(tmp_path):
    assert plan(tmp_path, RICH).job_count == 18


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.data())
def test_a_damaged_profile_never_crashes(tmp_path_factory, data):
    words = RICH.replace(",", " ,").replace("}", " }").split(" ")
    values = [index + 1 for index, word in enumerate(words) if word.endswith(":") and words[index + 1][0] not in "[{"]
    words[data.draw(st.sampled_from(values))] = data.draw(st.sampled_from(WORDS))
    with contextlib.suppress(InputError):
        planned = plan(tmp_path_factory.getbasetemp(), " ".join(words))
        assert sum(1 for _ in planned.jobs()) == planned.job_count
