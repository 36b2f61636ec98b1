"""Each known bug fails its reproducer on the real binaries, and its control passes."""

import pytest

from stormgpu.spec import shipped
from tests.judge.reproducers import CAUGHT_BY, UNSETTLED
from tests.program import needs_volcano, run

FIXED = {"deleted-cohort": "kueue=v0.17.8", "stale-follower": "kueue=v0.17.8", "abandoned-reclaim": "kai=v0.16.9"}
FOLDER = shipped.PROFILES / "bugs"
NAMES = [
    pytest.param(path.stem, marks=[needs_volcano] * ("scheduler: volcano" in path.read_text()))
    for path in sorted(FOLDER.glob("*.yaml"))
    if not path.stem.endswith("-control")
]


@pytest.mark.parametrize("name", NAMES)
def test_the_reproducer_fails(tmp_path, name):
    outcome = run(tmp_path, f"bugs/{name}")
    expected = (3, "inconclusive") if name in UNSETTLED else (1, "fail")
    assert (outcome.code, outcome.check(CAUGHT_BY[name])["verdict"]) == expected


@pytest.mark.parametrize("name", NAMES)
def test_the_control_passes_the_same_invariant(tmp_path, name):
    outcome = run(tmp_path, f"bugs/{name}-control")
    assert outcome.code == 0 and outcome.check(CAUGHT_BY[name])["examined"]


@pytest.mark.parametrize("name", FIXED)
def test_the_fixed_release_passes(tmp_path, name):
    assert run(tmp_path, f"bugs/{name}", "--set", f"lab.{FIXED[name]}").code == 0
