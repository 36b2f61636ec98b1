"""Writes profiles for tests, and reads them as a user's would be read."""

from pathlib import Path
from typing import Any

import pytest

from stormgpu.errors import InputError
from stormgpu.plan.build import Plan, make_plan
from stormgpu.spec.load import load_profile
from stormgpu.spec.profile import Profile

LOAD = "load: [{name: train, jobs: 10}]\n"


def read(folder: Path, text: str | bytes, **options: Any) -> Profile:
    path = folder / "profile.yaml"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return load_profile(str(path), **options)


def plan(folder: Path, text: str | bytes, **options: Any) -> Plan:
    return make_plan(read(folder, text, **options))


def refusal(folder: Path, text: str | bytes, **options: Any) -> str:
    with pytest.raises(InputError) as caught:
        plan(folder, text, **options)
    return str(caught.value).replace(f"{folder}/", "")
