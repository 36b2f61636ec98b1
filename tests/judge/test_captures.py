"""Small captures of real runs get the verdicts that those runs deserve."""

from pathlib import Path

import pytest

from tests.judge.history import judged
from tests.judge.reproducers import CAUGHT_BY, UNSETTLED

DATA = Path(__file__).parents[1] / "data"
BUGS = sorted(path.name for path in (DATA / "bugs").iterdir())
NOT_PASSED = {
    "cpu-reclaim": {},
    "dead-scheduler-after-edit": {"no_stuck_jobs": "fail"},
    "fairness-starved-tenant": {"fairness": "fail"},
    "idle-without-pods": {"gpu_allocation": "fail"},
    "labelled-namespace": {
        "tenants_served": "inconclusive",
        "outcome": "fail",
        "queue_wait": "fail",
        "starvation": "fail",
    },
    "never-ran": {"starvation": "inconclusive"},
    "own-cpu-quota": {},
    "resubmitted-job": {},
    "scheduler-stops-binding": {"no_stuck_jobs": "fail"},
    "slow-scheduler-timeout": {"no_stuck_jobs": "inconclusive"},
    "two-models": {"fairness": "inconclusive", "arrival_order": "inconclusive"},
}


@pytest.mark.parametrize("name", [each for each in BUGS if not each.endswith("-control")])
def test_a_bug_is_caught_by_its_invariant(name):
    results = judged(DATA / "bugs" / name)
    assert results.verdict == results[CAUGHT_BY[name]].verdict == ("inconclusive" if name in UNSETTLED else "fail")


@pytest.mark.parametrize("name", [each for each in BUGS if each.endswith("-control")])
def test_its_control_passes_with_evidence(name):
    results = judged(DATA / "bugs" / name)
    assert results.not_passed() == {} and results[CAUGHT_BY[name.removesuffix("-control")]].examined


@pytest.mark.parametrize("name", NOT_PASSED)
def test_a_run_unlike_the_shipped_ones_gets_its_verdict(name):
    assert judged(DATA / "verdicts" / name).not_passed() == NOT_PASSED[name]
