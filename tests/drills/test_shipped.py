"""Every shipped drill, on every scheduler that it is for."""

import pytest

from tests.program import VOLCANO, needs_volcano, run


@pytest.mark.parametrize("scheduler", ["kube", "dra", "kube-gang", "kueue", VOLCANO, "kai"])
@pytest.mark.parametrize("name", ["node-loss", "failover", "partition", "apiserver-outage", "topology"])
def test_a_common_drill_passes(tmp_path, name, scheduler):
    outcome = run(tmp_path, name, "--scheduler", scheduler)
    if (name, scheduler, outcome.failed) == ("failover", "kai", {"failover_time"}):
        # Its lease is fixed at 15 s, and its standby may look as seldom as every 11 s.
        [late] = outcome.check("failover_time")["rows"]
        assert late["component"] == "kai-scheduler" and late["decided_s"] is not None
    else:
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


@needs_volcano
def test_volcano_does_not_replace_a_deleted_podgroup(tmp_path):
    outcome = run(tmp_path, "deleted-podgroup")
    assert outcome.failed == {"no_stuck_jobs"}, outcome


def test_kai_binds_an_nvidia_pod_to_an_amd_node(tmp_path):
    assert run(tmp_path, "two-makes").failed == {"gpu_overcommit"}


def test_kai_never_places_the_last_pod_of_a_job(tmp_path):
    outcome = run(tmp_path, "stranded-pod")
    assert outcome.failed == {"no_stuck_jobs"} and outcome.manifest["ended"] == "settled", outcome


@pytest.mark.parametrize("scheduler", ["kube", "kube-gang", "kueue", VOLCANO, "kai"])
def test_two_gangs_that_fit_one_at_a_time_deadlock_only_on_kube(tmp_path, scheduler):
    outcome = run(tmp_path, "gang-deadlock", "--scheduler", scheduler)
    problems = [row["problem"].partition(":")[0] for row in outcome.check("gang_all_or_nothing")["rows"]]
    assert (outcome.code, problems) == ((1, ["deadlock"] * 2) if scheduler == "kube" else (0, [])), outcome
