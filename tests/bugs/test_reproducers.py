"""Each known bug fails its reproducer on the real binaries, and its control passes."""

import pytest

from stormgpu.lab.addons import installed
from stormgpu.spec import shipped
from stormgpu.spec.load import load_profile
from stormgpu.spec.profile import LabSettings
from tests.judge.reproducers import CAUGHT_BY, REMAINING, UNSETTLED
from tests.program import run

FIXED = {"deleted-cohort": "kueue=v0.17.8", "stale-follower": "kueue=v0.17.8"}
PROFILES = {
    path.stem: load_profile(f"bugs/{path.stem}")
    for path in sorted((shipped.PROFILES / "bugs").glob("*.yaml"))
    if not path.stem.endswith("-control")
}


def case(name, lab):
    version = lab.version_of("volcano")
    absent = PROFILES[name].scheduler == "volcano" and not installed("volcano", version)
    return pytest.param(name, marks=pytest.mark.skipif(absent, reason=f"install Volcano {version}"))


NAMES = [case(name, profile.lab) for name, profile in PROFILES.items()]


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


@pytest.mark.parametrize("name", [case(name, LabSettings()) for name in PROFILES])
def test_on_the_newest_release_it_is_as_published(tmp_path, name):
    scheduler = PROFILES[name].under_test
    newest = f"{scheduler.name}={scheduler.version}" if scheduler.version else "kubernetes=1.37"
    outcome = run(tmp_path, f"bugs/{name}", "--set", f"lab.{newest}")
    expected = (3, "inconclusive") if name in UNSETTLED else (1, "fail") if name in REMAINING else (0, "pass")
    assert (outcome.code, outcome.check(CAUGHT_BY[name])["verdict"]) == expected
