"""Each known bug fails its reproducer on the real binaries, and its control passes."""

import pytest

from stormgpu.spec import shipped
from tests.program import needs_volcano, run

CAUGHT_BY = {
    "deleted-cohort": "quota_respected",
    "orphaned-workload": "no_leaks",
    "failed-index": "no_leaks",
    "stale-follower": "no_stuck_jobs",
    "late-admission": "quota_respected",
    "shared-node": "topology_respected",
    "unmanaged-pod": "no_stuck_jobs",
    "terminating-queue": "no_leaks",
    "enlarged-gang": "gang_all_or_nothing",
    "relisted-podgroup": "no_stuck_jobs",
    "lost-binding": "gpu_overcommit",
}
FIXED = ["deleted-cohort", "stale-follower"]
FOLDER = shipped.PROFILES / "bugs"
NAMES = [
    pytest.param(path.stem, marks=[needs_volcano] * ("scheduler: volcano" in path.read_text()))
    for path in sorted(FOLDER.glob("*.yaml"))
    if not path.stem.endswith("-control")
]


@pytest.mark.parametrize("name", NAMES)
def test_the_reproducer_fails(tmp_path, name):
    outcome = run(tmp_path, f"bugs/{name}")
    assert outcome.code == 1 and CAUGHT_BY[name] in outcome.failed


@pytest.mark.parametrize("name", NAMES)
def test_the_control_passes_the_same_invariant(tmp_path, name):
    outcome = run(tmp_path, f"bugs/{name}-control")
    assert outcome.code == 0 and outcome.check(CAUGHT_BY[name])["examined"]


@pytest.mark.parametrize("name", FIXED)
def test_the_fixed_release_passes(tmp_path, name):
    assert run(tmp_path, f"bugs/{name}", "--set", "lab.kueue=v0.17.8").code == 0
