import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from stormgpu.plan.build import make_plan
from stormgpu.spec import shipped
from stormgpu.spec.language.documents import profile_schema
from stormgpu.spec.load import load_profile, shipped_fault_plans, shipped_profiles
from tests.spec.profiles import LOAD, read

HERE = Path(__file__).parent


def schema_errors(text):
    validator = jsonschema.Draft202012Validator(profile_schema())
    # An editor makes every key a string, as JSON does.
    return [error.message for error in validator.iter_errors(json.loads(json.dumps(yaml.safe_load(text))))]


def test_the_published_schema_is_current():
    jsonschema.Draft202012Validator.check_schema(profile_schema())
    published = json.loads((HERE.parents[1] / "docs" / "profile.schema.json").read_text())
    assert published == profile_schema(), "run: stormgpu schema > docs/profile.schema.json"


def test_the_contract_profile_fits():
    assert schema_errors((HERE / "contract.yaml").read_text()) == []


@pytest.mark.parametrize("name", [name for name, _ in shipped_profiles()])
def test_a_shipped_profile_fits_and_plans(name):
    assert schema_errors((shipped.PROFILES / f"{name}.yaml").read_text()) == []
    plan = make_plan(load_profile(name))
    assert plan.job_count or plan.profile.services


@pytest.mark.parametrize("name", [name for name, _ in shipped_fault_plans()])
def test_a_shipped_fault_plan_can_be_added(tmp_path, name):
    assert read(tmp_path, LOAD, faults=name).faults


@pytest.mark.parametrize(
    "text",
    [
        "seed: 1",
        LOAD + "sead: 1",
        LOAD + "timeout: 60",
        LOAD + "faults: [{kind: pod-kill, for: 1s}]",
        LOAD + "checks: [queue_wait: {p999: 1s}]",
        "load: [{name: a, jobs: 1, memory: 16}]",
    ],
)
def test_the_schema_flags_common_mistakes(text):
    assert schema_errors(text)
