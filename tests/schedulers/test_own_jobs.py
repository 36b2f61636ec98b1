"""Templates and other sorts of GPU, on the programs that every lab has."""

import pytest
import yaml

from tests import kinds
from tests.program import run

pytestmark = pytest.mark.lab


def changed(folder, change):
    body = yaml.safe_load((kinds.TEMPLATES / "job.yaml").read_text())
    change(body["spec"], body["spec"]["template"]["spec"])
    (folder / "job.yaml").write_text(yaml.safe_dump(body))
    return {"name": "mine", "jobs": 1, "template": "job.yaml"}


def test_a_job_comes_through_a_preemption_and_a_node_loss_on_kueue(tmp_path):
    outcome = run(tmp_path, kinds.drill("kueue", ["job"]) | {"nodes": [{"count": 1}, {"pool": "cpu", "gpus": 0}]})
    assert outcome.code == 0
    assert outcome.sql(kinds.STORIES) == [{"kind": "Job", "state": "succeeded", "preempted": True, "displaced": True}]


def test_a_job_that_allows_no_retry_fails_rightly_and_never_recovers(tmp_path):
    def fragile(spec, pod):
        spec["backoffLimit"] = 0
        pod |= {"serviceAccountName": "trainer", "runtimeClassName": "nvidia"}
        pod["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "datasets"}}]

    load = changed(tmp_path, fragile) | {"runtime": "1m"}
    faults = [{"kind": "pod-kill", "when": {"running": 2}}]
    outcome = run(tmp_path, {"load": [load], "faults": faults, "checks": [{"recovery_time": {"max": "1h"}}]})
    assert outcome.code == 1 and outcome.failed == {"recovery_time"}
    assert outcome.check("no_unplanned_failure")["excused"]


def test_a_misspelt_field_ends_the_run_before_its_load(tmp_path):
    outcome = run(tmp_path, {"load": [changed(tmp_path, lambda spec, pod: pod.update(nodeSelectr={}))]})
    assert outcome.code == 2 and "job.yaml:1" in outcome.output and "nodeSelectr" in outcome.output


def test_a_quota_holds_for_another_make_of_gpu(tmp_path):
    profile = {
        "scheduler": "kueue",
        "gpu": {"resource": "amd.com/gpu", "model_label": "amd.com/gpu.product-name"},
        "nodes": [{"count": 1, "model": "MI300X"}],
        "tenants": {"a": {"quota": 4}},
        "load": [{"name": "x", "tenant": "a", "jobs": 4, "gpus": 2, "model": "MI300X", "runtime": "3s"}],
    }
    outcome = run(tmp_path, profile)
    assert outcome.code == 0 and outcome.check("quota_respected")["examined"]
    assert outcome.sql("SELECT peak_gpus FROM tenant_usage") == [{"peak_gpus": 4}]
    assert outcome.sql("SELECT gpus, model FROM nodes") == [{"gpus": 8, "model": "MI300X"}]
    assert not outcome.sql("SELECT 1 FROM events WHERE contains(object, 'nvidia')")


def test_partitions_fill_a_gpu_and_keep_a_whole_claim_off_it(tmp_path):
    loads = [
        {"name": "half", "jobs": 3, "partition": "3g.40gb", "runtime": "forever"},
        {"name": "whole", "jobs": 1, "start": "3s"},
    ]
    outcome = run(
        tmp_path, {"scheduler": "dra", "nodes": {"count": 1, "gpus": 1, "split": "partitions"}, "load": loads}
    )
    assert outcome.code == 0 and outcome.check("gpu_parts_fit")["examined"] == 2
    assert outcome.check("no_stuck_jobs")["excused"][0]["count"] == 2


def test_kubernetes_1_34_leaves_shares_waiting_beside_free_gpus(tmp_path):
    outcome = run(tmp_path, "shared-gpus")
    assert outcome.failed == {"no_stuck_jobs"} and len(outcome.check("no_stuck_jobs")["rows"]) == 3
