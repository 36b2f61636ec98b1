"""Every shipped drill, on every scheduler that it is for."""

import pytest

from tests.program import VOLCANO, run


@pytest.mark.parametrize("scheduler", ["kube", "dra", "kueue", VOLCANO])
@pytest.mark.parametrize("name", ["node-loss", "failover", "partition", "apiserver-outage", "topology"])
def test_a_common_drill_passes(tmp_path, name, scheduler):
    outcome = run(tmp_path, name, "--scheduler", scheduler)
    assert outcome.sound, outcome


def test_the_determinism_drill_passes(tmp_path):
    outcome = run(tmp_path, "determinism")
    assert outcome.code == 0, outcome


def test_low_priority_work_without_a_quota_is_reported_as_starved(tmp_path):
    outcome = run(tmp_path, "admission-aging", "--set", "load.background.tenant=serving")
    assert outcome.failed == {"starvation"}, outcome


def test_kueue_delays_a_revocation_by_its_backoff(tmp_path):
    outcome = run(tmp_path, "late-revocation")
    assert outcome.failed == {"answers_honoured"}, outcome
