"""A column of the suite from a user's cluster, and an operator's actions there."""

import json

import pytest

from tests.campaign.test_suite import cells, stored
from tests.program import run, stormgpu

pytestmark = pytest.mark.lab


def test_a_column_runs_under_its_printed_rbac_and_merges_with_the_labs(cluster, tmp_path):
    only = "--scheduler", "kueue", "--only", "namespace-quota,priority-rbac,fair-within-tier,topology,queue-visibility"
    context = cluster.context(tmp_path, {"token": cluster.account("suite", "--print-rbac", *only, command="suite")})
    out, before = stored(tmp_path / "out", "kube", "fail"), cluster.listing()
    assert stormgpu("suite", *only, *context, "--out", out, "--stretch", "1").returncode == 2
    done = stormgpu("suite", *only, *context, "--out", out, "--stretch", "1", "--yes")
    assert done.returncode == 3, done.stderr + done.stdout
    assert cluster.listing() == before

    found = {scenario: each for (scenario, column), each in cells(out).items() if column == "prod/kueue"}
    assert cells(out)["gang", "kube"]["verdict"] == "fail"
    assert [found[name]["verdict"] for name in ("namespace-quota", "priority-rbac")] == ["pass", "pass"], done.stdout
    # Its nodes have twice the scenario's GPUs, and the bystander's is left out.
    assert found["namespace-quota"]["headline"] == "8 GPUs"
    manifest = json.loads((out / found["namespace-quota"]["folder"] / "manifest.json").read_text())
    assert manifest["cluster"]["nodes"] == ["h100-0", "h100-1"]
    for name, words in {"fair-within-tier": "fairSharing", "topology": "racks", "queue-visibility": "metrics"}.items():
        assert (found[name]["verdict"], words in found[name]["reason"]) == ("inconclusive", True), found[name]


def test_a_paused_queue_holds_jobs_and_a_stopped_job_makes_room(cluster, tmp_path):
    profile = {
        "scheduler": "kueue",
        "settle": "1s",
        "tenants": {"paused": {"quota": 1}, "full": {"quota": 1}},
        "load": [
            {"name": "held", "tenant": "paused", "jobs": 1, "start": "1s", "runtime": "0.1s"},
            {"name": "hog", "tenant": "full", "jobs": 1, "runtime": "forever"},
            {"name": "next", "tenant": "full", "jobs": 1, "start": "1.5s", "runtime": "0.1s"},
        ],
        "faults": [
            {"kind": "queue-pause", "tenant": "paused", "for": "3s"},
            {"kind": "job-stop", "job": "hog-0", "at": "3s"},
        ],
    }
    outcome = run(tmp_path, profile, "--yes", *cluster.context(tmp_path))
    assert outcome.code == 0, outcome
    jobs = outcome.sql("SELECT load, state, started_s >= 3 AS late FROM jobs WHERE load <> 'hog' ORDER BY load")
    assert jobs == [{"load": name, "state": "succeeded", "late": True} for name in ("held", "next")]
