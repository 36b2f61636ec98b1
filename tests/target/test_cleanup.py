"""`clean`, with a run directory that is lost or someone else's, and with objects that others hold."""

import json
import shutil

import pytest

from stormgpu.kube import labels
from tests.program import run, running, stormgpu, wait_for

pytestmark = pytest.mark.lab
HOG = {"name": "hog", "jobs": 2, "runtime": "forever"}
TOUCH = {"kind": "exec", "inject": ["touch", "broken"], "heal": ["rm", "broken"], "confirm": ["test", "-e", "broken"]}
DEPLOYMENT = {
    "apiVersion": "apps/v1",
    "kind": "Deployment",
    "metadata": {"name": "${prefix}-web"},
    "spec": {
        "selector": {"matchLabels": {"app": "web"}},
        "template": {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "c", "image": "web"}]}},
    },
}


def killed(cluster, tmp_path, profile, *faults):
    with running(tmp_path, profile, "--yes", *cluster.context(tmp_path), cwd=tmp_path) as storm:
        for fault in faults:
            storm.wait_for_output(f"{fault} confirmed")
        wait_for(lambda: len(cluster.get(f"/api/v1/pods?labelSelector={labels.RUN}")["items"]) == 2)
    return storm.path, json.loads((storm.path / "manifest.json").read_text())["id"]


def test_the_id_is_enough_when_the_run_directory_is_lost(cluster, tmp_path):
    before = cluster.listing()
    faults = [TOUCH, {"kind": "node-drain", "nodes": "h100-0"}]
    profile = {"scheduler": "kueue", "load": [HOG], "faults": faults, "manifests": [DEPLOYMENT]}
    path, run_id = killed(cluster, tmp_path, profile, "exec-1", "node-drain-1")
    shutil.rmtree(path)
    cleaned = stormgpu("clean", "--id", run_id, *cluster.context(tmp_path))
    assert (cleaned.returncode, "nothing of the run is left" in cleaned.stderr) == (0, True), cleaned.stderr
    assert not (tmp_path / "broken").exists()
    assert cluster.get("/api/v1/pods?labelSelector=app=web")["items"] == []
    wait_for(lambda: cluster.listing() == before)


def test_someone_elses_run_directory_chooses_no_command_and_no_kubeconfig(cluster, tmp_path, monkeypatch):
    before = cluster.listing()
    path, _ = killed(cluster, tmp_path, {"load": [HOG], "faults": [TOUCH]}, "exec-1")
    assert '"rm"' not in (path / "undo.jsonl").read_text()
    planted = {"type": "command", "words": ["touch", str(tmp_path / "planted")], "folder": "."}
    with (path / "undo.jsonl").open("a") as journal:
        journal.write(json.dumps({"fault": "exec-2", "steps": [planted]}) + "\n")
    manifest = json.loads((path / "manifest.json").read_text())
    manifest["cluster"]["site"]["kubeconfig"] = [str(tmp_path / "kubeconfig")]
    (path / "manifest.json").write_text(json.dumps(manifest))

    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("STORMGPU_STATE", str(tmp_path / "state"))
        refused = stormgpu("clean", path)
        assert (refused.returncode, "--context" in refused.stderr) == (2, True) and cluster.listing() != before
        cleaned = stormgpu("clean", path, *cluster.context(tmp_path))
        assert (cleaned.returncode, "not run: touch" in cleaned.stderr) == (4, True)
        assert (tmp_path / "broken").exists()
    wait_for(lambda: cluster.listing() == before)
    assert stormgpu("clean", path).returncode == 4 and not (tmp_path / "broken").exists()
    assert stormgpu("clean", path, "--skip-commands").returncode == 0 and not (tmp_path / "planted").exists()


def test_a_journal_that_names_too_little_hides_nothing(cluster, tmp_path):
    before = cluster.listing()
    path, _ = killed(cluster, tmp_path, {"load": [HOG], "manifests": [DEPLOYMENT]})
    made = [{"kind": "Job", "api_version": "batch/v1", "plural": "jobs", "role": "work"}]
    (path / "undo.jsonl").write_text(json.dumps({"made": made}))
    assert stormgpu("clean", path).returncode == 0
    wait_for(lambda: cluster.listing() == before)
    mistyped = stormgpu("clean", "--id", "20260101-000000-abcdef", *cluster.context(tmp_path))
    assert mistyped.stderr == "Nothing on prod bears the id 20260101-000000-abcdef\n"


def test_only_the_schedulers_finalizers_are_taken_off(cluster, tmp_path):
    before = cluster.listing()
    patch = {"metadata": {"finalizers": ["kueue.x-k8s.io/managed", "site.test/volume"]}}
    with running(
        tmp_path, {"scheduler": "kueue", "load": [HOG], "settle": "3s"}, "--yes", *cluster.context(tmp_path)
    ) as storm:
        [held, *_] = wait_for(lambda: cluster.get(f"/apis/batch/v1/jobs?labelSelector={labels.RUN}")["items"])
        path = f"/apis/batch/v1/namespaces/{held['metadata']['namespace']}/jobs/{held['metadata']['name']}"
        cluster.patch(path, patch)
        outcome = storm.finish()
    assert outcome.code == 4 and "held by the finalizer site.test/volume" in outcome.output
    assert "nothing of the run is left" not in outcome.output.lower()
    assert cluster.get(path)["metadata"]["finalizers"] == ["site.test/volume"]
    cluster.patch(path, {"metadata": {"finalizers": None}})
    assert stormgpu("clean", outcome.path).returncode == 0
    wait_for(lambda: cluster.listing() == before)


def test_commands_that_fail_are_both_reported_and_can_be_dismissed(cluster, tmp_path):
    fault = {"kind": "exec", "inject": ["ls", "absent-1"], "heal": ["ls", "absent-2"], "confirm": ["false"]}
    outcome = run(tmp_path, {"load": [HOG], "faults": [fault]}, "--yes", *cluster.context(tmp_path))
    assert outcome.code == 4 and "inject command exited with status 2" in outcome.verdict["faults"][0]["evidence"]
    assert all(words in outcome.output for words in ("not clean yet", "access 'absent-1'", "access 'absent-2'"))
    assert cluster.get(f"/api/v1/pods?labelSelector={labels.RUN}")["items"] == []
    codes = [stormgpu("clean", outcome.path, *more).returncode for more in ((), ("--skip-commands",), ())]
    assert codes == [4, 0, 0]
