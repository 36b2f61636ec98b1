"""What holds for every kind of fault."""

from pathlib import Path
from typing import get_args

import pytest

from stormgpu.chaos.methods import FaultKind
from stormgpu.rundir.formats import implied_effects
from stormgpu.spec import shipped
from stormgpu.spec.fault_kinds import Effect, fault_kind, kind_names
from stormgpu.spec.faults import Fault


@pytest.mark.parametrize("name", kind_names())
def test_it_is_declared_whole_and_documented(name):
    kind = fault_kind(name)
    assert isinstance(kind, FaultKind) and set(kind.required) <= kind.keys.keys()
    assert set(kind.disturbs) <= set(get_args(Effect)) and bool(kind.targets) == ("target" in kind.keys)
    assert f"`{name}`" in (Path(__file__).parents[2] / "docs" / "faults.md").read_text()


def test_no_check_or_view_names_a_kind():
    texts = " ".join(file.read_text() for file in shipped.MODEL.parent.rglob("*.sql"))
    assert [name for name in kind_names() if f"'{name}'" in texts] == []


@pytest.mark.parametrize(
    ("name", "target", "method"),
    [
        *((name, None, None) for name in kind_names() if implied_effects(name, None, None)),
        *(("node-loss", None, method) for method in ("drain", "taint", "kubelet")),
        ("exec", "custom", None),
    ],
)
def test_an_older_run_is_judged_by_the_same_effects(name, target, method):
    assert tuple(implied_effects(name, target, method)) == Fault(kind=name, target=target, method=method).disturbs
