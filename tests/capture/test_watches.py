"""A real API server that closes its watches every second or two, and one that also forgets its history."""

import pytest

from tests.program import run

pytestmark = pytest.mark.lab
JOBS = 60


def profile(**flags):
    return {
        "lab": {"flags": {"apiserver": {"min-request-timeout": "1", **flags}}},
        "load": [{"name": "a", "jobs": JOBS, "arrival": {"constant": "10/s"}, "runtime": "500ms"}],
    }


def test_a_closed_watch_loses_nothing(tmp_path):
    outcome = run(tmp_path, profile())
    assert outcome.code == 0, outcome
    assert outcome.sql("""
        SELECT (SELECT count(*) > 2 FROM requests WHERE verb = 'watch' AND kind = 'Pod' AND status = 200) AS reopened,
            (SELECT count(*) FROM gaps) AS gaps,
            (SELECT count(*) - count(DISTINCT resource_version) FROM events WHERE kind = 'Pod') AS repeated,
            (SELECT count(*) FROM pods WHERE created_s <= bound_s AND bound_rv < ended_rv AND started_s < ended_s)
                AS whole,
            (SELECT count(*) FROM events WHERE kind = 'Pod' AND type = 'ADDED') AS added
    """) == [{"reopened": True, "gaps": 0, "repeated": 0, "whole": JOBS, "added": JOBS}]


def test_an_expired_watch_gives_a_gap_and_no_verdict(tmp_path):
    outcome = run(tmp_path, profile(**{"watch-cache": "false", "etcd-compaction-interval": "500ms"}))
    assert outcome.code == 3, outcome
    assert outcome.sql("SELECT DISTINCT reason FROM gaps WHERE kind = 'Node'") == [
        {"reason": "the watch expired (410 Gone)"}
    ]
    assert outcome.check("capture_complete")["verdict"] == "inconclusive"
    assert outcome.check("gpu_overcommit")["verdict"] == "inconclusive"
    assert outcome.verdict["jobs"] == {"succeeded": JOBS}
