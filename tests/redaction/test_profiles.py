"""What is kept of a profile, a command line and free text."""

import msgspec
import pytest
import yaml

from stormgpu.campaign.hunt.cases import for_invariants, make_case
from stormgpu.plan.build import make_plan
from stormgpu.redaction.redactor import Redactor
from stormgpu.redaction.written import Mask
from stormgpu.rundir.manifest import Manifest
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec import shipped
from stormgpu.spec.load import load_profile
from tests import secrets
from tests.program import write_profile
from tests.secrets import MARK

SHIPPED = [file for file in sorted(shipped.PROFILES.rglob("*.yaml")) if "\nload:" in file.read_text()]


@pytest.fixture
def document(tmp_path):
    return secrets.profile(tmp_path, "http://127.0.0.1:1")


@pytest.fixture
def profile(tmp_path, document):
    return load_profile(str(write_profile(tmp_path, **document)))


def test_a_profile_loses_its_secrets_and_keeps_its_shape(profile):
    kept = Redactor()(profile)
    assert MARK in repr(profile) and MARK not in repr(kept)
    assert (kept.load, kept.probes[0].url) == (profile.load, "http://127.0.0.1:1/x?[redacted]")
    assert kept.manifests[0]["metadata"] == profile.manifests[0]["metadata"]
    assert Redactor()(kept) == kept


def test_every_text_of_a_manifest_is_kept_but_these():
    """A new field is masked until it is listed, and must then be named here or there."""

    def masked(kind, seen):
        if isinstance(kind, msgspec.inspect.StructType) and kind.cls not in seen:
            seen.add(kind.cls)
            for field in kind.fields:
                holds_text = any(isinstance(each, texts) for each in inner(field.type))
                probe = msgspec.defstruct("Probe", [(field.name, object)])
                if holds_text and (field.name in free or Redactor()(probe("text")) != probe("text")):
                    yield f"{kind.cls.__name__}.{field.name}"
                for each in inner(field.type):
                    yield from masked(each, seen)

    def inner(kind):
        parts = getattr(kind, "types", None) or getattr(kind, "item_types", None)
        parts = parts or [each for key in ("item_type", "value_type") if (each := getattr(kind, key, None))]
        return [leaf for each in parts for leaf in inner(each)] or [kind]

    texts = msgspec.inspect.StrType, msgspec.inspect.LiteralType, msgspec.inspect.AnyType
    free = "manifest", "manifests", "patch", "config", "sections"
    assert set(masked(msgspec.inspect.type_info(Manifest), set())) == {
        *("Component.config", "KubeSettings.config", "Profile.sections"),
        *("Load.manifest", "Load.recorded_kinds", "Template.placement", "Template.resources"),
        *("Manifest.command", "Confirm.command", "PodSettings.command", "Fault.inject", "Fault.heal"),
        *("Profile.manifests", "Fault.manifest", "Fault.patch", "Fault.extras", "PodSettings.patch"),
        *("Header.text", "Probe.body", "Expectation.json", "Site.kubeconfig"),
    }


def test_the_shipped_profiles_lose_nothing_but_commands_and_the_bodies_of_probes():
    for file in SHIPPED:
        profile = load_profile(str(file))
        if not (profile.pod.command or any(load.pod.command for load in profile.load) or profile.probes):
            assert Redactor()(profile) == profile, file


@pytest.mark.parametrize("scheduler", ["kube", "dra", "kueue", "volcano"])
def test_a_hunt_can_write_down_the_queues_that_it_makes_again(scheduler):
    adapter = adapter_for(make_plan(load_profile("contention", overrides=[f"scheduler={scheduler}"])))
    bodies = [resource.typed(body) for resource, body in adapter.setup()]
    assert Mask().manifests(bodies) == bodies


def test_a_hunts_case_runs_no_command_and_is_written_without_secrets(document):
    case = make_case(for_invariants(document))
    assert case.faults == [] and MARK in case.text and MARK not in case.redacted_text
    assert make_case(yaml.safe_load(case.redacted_text)).plan.job_count == 2


def test_a_json_patch_keeps_only_the_values_of_allowed_fields():
    steps = [
        {"op": "replace", "path": "/spec/template/spec/nodeSelector/a~1b", "value": "x"},
        {"op": "remove", "path": "/spec/suspend"},
        {"op": "add", "path": "/spec/template/spec/containers/0/env/-", "value": {"name": "A", "value": MARK}},
    ]
    *same, last = Mask().patch("Job", steps)
    assert same == steps[:2] and MARK not in str(last) and last["path"] == steps[2]["path"]


def test_a_number_can_be_a_secret():
    patch = {"spec": {"priority": 7, "containers": [{"name": "c", "env": [{"name": "PIN", "value": 48291733}]}]}}
    assert "48291733" not in str(kept := Mask().patch("Pod", patch)) and kept["spec"]["priority"] == 7


def test_only_kube_schedulers_own_plugins_keep_their_arguments():
    own, other = {"name": "NodeResourcesFit", "args": {"type": "Most"}}, {"name": "Load", "args": {"token": MARK}}
    [profile] = Mask().config({"profiles": [{"pluginConfig": [own, other]}]})["profiles"]
    assert profile["pluginConfig"] == [own, {"name": "Load", "args": {"token": "[redacted]"}}]


def test_a_schedulers_settings_are_kept_but_not_how_it_signs_in():
    config = {"actions": "enqueue", "metrics": {"elasticsearch.password": MARK}}
    assert Mask().config(config) == {"actions": "enqueue", "metrics": {"elasticsearch.password": "[redacted]"}}


@pytest.mark.parametrize(
    ("word", "left"),
    [
        ("load.a.jobs=3", "load.a.jobs=3"),
        ("--set=lab.kueue=v0.17.0", "--set=lab.kueue=v0.17.0"),
        ("--seed=3", "--seed=3"),
        ("pod.command=pw1", "pod.command=[redacted]"),
        ("--set=load=[{pod: {command: pw1}}]", "--set=load=[redacted]"),
        ("probes.p.headers.Cookie=pw1", "probes.p.headers.Cookie=[redacted]"),
        ("https://me:pw1@x.test/metrics?key=pw1", "https://x.test/metrics?[redacted]"),
        ("--dcgm=http://x.test/?key=pw1", "--dcgm=http://x.test/?[redacted]"),
    ],
)
def test_a_command_line(word, left):
    assert Redactor().word(word) == left


def test_free_text_loses_what_the_profile_withheld_and_nothing_else(profile):
    redact = Redactor(profile)
    for what in ("environment", "argument", "command", "data", "annotation", "header", "query", "inject"):
        assert redact(f'Invalid value: "{MARK}{what}": no') == 'Invalid value: "[redacted]": no'
    plain = 'pods "a-0" is forbidden in default: login true, ConfigMap work'
    assert redact(plain) == plain
