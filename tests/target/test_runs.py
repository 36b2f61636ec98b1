"""Runs on a cluster that stormgpu did not start."""

import json
import re
import socket
import sys

import pytest

from stormgpu.kube import labels
from stormgpu.rundir.state import state_dir
from tests.persistent_lab import job, pod, queue
from tests.program import run, running, stormgpu, wait_for, write_profile

pytestmark = pytest.mark.lab
NODES = "/api/v1/nodes"
FOR_EVER = {"name": "hog", "jobs": 4, "gpus": 4, "runtime": "forever"}


def running_pods(cluster):
    query = f"labelSelector={labels.RUN}&fieldSelector=status.phase=Running"
    return cluster.get(f"/api/v1/pods?{query}")["items"]


def test_contention_and_a_drain_need_only_the_printed_rbac_and_leave_nothing(cluster, tmp_path):
    profile = {
        "priorities": {"batch": 10, "urgent": 1000},
        "tenants": {"vision": {}, "research": {"quota": 8}},
        "load": [
            {"name": "fill", "tenant": "vision", "priority": "batch", "jobs": 31, "runtime": "4s", "grace": "1s"},
            {
                "name": "hot",
                "tenant": "research",
                "priority": "urgent",
                "kind": "Pod",
                "jobs": 1,
                "gpus": 8,
                "start": "3s",
            },
        ],
        "faults": [{"at": "1.5s", "kind": "node-loss", "nodes": "h100-3", "for": "1s"}],
        "checks": [{"queue_wait": {"max": "2m"}}, {"recovery_time": {"max": "3m"}}],
    }
    token = cluster.account("least", write_profile(tmp_path, **profile))
    before = cluster.listing()
    outcome = run(tmp_path, profile, "--yes", *cluster.context(tmp_path, {"token": token}))
    assert outcome.code == 0, outcome
    assert "system:serviceaccount:default:least" in outcome.output
    assert cluster.listing() == before
    assert cluster.get(cluster.bystander)["status"]["phase"] == "Running"
    assert outcome.verdict["jobs"] == {"succeeded": 32}
    assert outcome.check("preemption_justified")["examined"] > 0
    assert outcome.sql("SELECT DISTINCT node FROM displaced") == [{"node": "h100-3"}]
    theirs = outcome.sql("SELECT DISTINCT object FROM events WHERE name = 'bystander' AND kind = 'Pod'")
    assert theirs and "nvidia.com/gpu" in str(theirs) and "hunter2" not in str(theirs)
    assert not any(token.encode() in file.read_bytes() for file in outcome.path.rglob("*") if file.is_file())


def test_clean_undoes_a_run_that_was_killed_in_mid_fault_and_only_that(cluster, tmp_path):
    mark = tmp_path / "broken"
    profile = {
        "load": [FOR_EVER],
        "faults": [
            {"at": "1s", "kind": "node-drain", "nodes": ["h100-0", "h100-1"]},
            {"at": "1s", "kind": "node-loss", "method": "taint", "nodes": "h100-2"},
            {
                "at": "1s",
                "kind": "exec",
                "inject": ["touch", "broken"],
                "heal": ["rm", "broken"],
                "confirm": ["test", "-e", "broken"],
            },
        ],
    }
    token = cluster.account("killed", write_profile(tmp_path, **profile))
    cluster.patch(f"{NODES}/h100-0", {"spec": {"unschedulable": True}})
    wait_for(lambda: cluster.get(f"{NODES}/h100-0")["spec"].get("taints"))
    before = cluster.listing()
    context = cluster.context(tmp_path, {"token": token})
    with running(tmp_path, profile, "--yes", "--max-fault-nodes", "3", *context, cwd=tmp_path) as storm:
        for fault in ("node-drain-1", "node-loss-1", "exec-1"):
            storm.wait_for_output(f"{fault} confirmed")
        assert "still in use" in stormgpu("clean", storm.path).stderr
    [held, *_] = cluster.get(f"/apis/batch/v1/jobs?labelSelector={labels.RUN}")["items"]
    assert held["spec"]["activeDeadlineSeconds"] and held["spec"]["ttlSecondsAfterFinished"]
    assert mark.exists() and cluster.get(f"{NODES}/h100-1")["spec"]["unschedulable"]

    record = state_dir() / "runs" / json.loads((storm.path / "manifest.json").read_text())["id"] / "access.json"
    access = record.read_text()
    record.write_text(access.replace(json.loads(access)["uid"], "elsewhere"))
    assert "another cluster" in stormgpu("clean", storm.path, *context).stderr and mark.exists()
    record.write_text(access)
    for _ in range(2):
        cleaned = stormgpu("clean", storm.path)
        assert cleaned.returncode == 0, cleaned.stderr
        assert not mark.exists()
        wait_for(lambda: cluster.listing() == before)
    assert cleaned.stderr == "Nothing of the run is left\n"
    cluster.patch(f"{NODES}/h100-0", {"spec": {"unschedulable": None}})
    wait_for(lambda: not cluster.get(f"{NODES}/h100-0")["spec"].get("taints"))


def test_a_run_that_starves_a_bystander_aborts_and_cleans_up(cluster, tmp_path):
    profile = {"load": [FOR_EVER | {"jobs": 7}], "settle": "5m", "abort_when": {"others_waiting": "1s"}}
    patient = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "patient"}}
    with cluster.having(patient | {"value": 0, "preemptionPolicy": "Never"}):
        before = cluster.listing()
        with running(tmp_path, profile, "--yes", *cluster.context(tmp_path)) as storm:
            wait_for(lambda: len(running_pods(cluster)) == 7)
            with cluster.having(pod("starved", 8, priorityClassName="patient")) as [starved]:
                outcome = storm.finish()
                wait_for(lambda: cluster.get(starved)["status"]["phase"] == "Running")
        assert (outcome.code, outcome.manifest["ended"]) == (3, "aborted"), outcome
        assert "default/starved" in outcome.manifest["aborted"]
        assert cluster.listing() == before


def test_a_run_through_an_existing_queue_leaves_it_as_it_was(cluster, tmp_path):
    profile = {
        "scheduler": "kueue",
        "tenants": {"team": {"namespace": "default", "queue": "team-jobs"}},
        "load": [{"name": "train", "tenant": "team", "jobs": 6, "gpus": 2}],
        "checks": [{"queue_wait": {"max": "2m"}}],
    }
    token = cluster.account("guest", write_profile(tmp_path, **profile))
    # Theirs has the name that our first job would have had.
    with cluster.having(*queue("team", 6), job("train-0", 2, "team-jobs")) as paths:
        wait_for(lambda: cluster.get(paths[-1])["status"].get("ready"))
        before = cluster.listing()
        outcome = run(tmp_path, profile, "--yes", *cluster.context(tmp_path, {"token": token}))
        assert outcome.code == 0, outcome
        assert cluster.listing() == before
        wait_for(lambda: cluster.get(paths[1])["status"]["admittedWorkloads"] == 1)
    assert outcome.verdict["jobs"] == {"succeeded": 6}
    assert outcome.check("quota_respected")["examined"] == 6
    assert outcome.sql("SELECT max(used) AS most FROM quotas") == [{"most": 6}]
    assert outcome.sql("SELECT job, gpus, state FROM jobs WHERE load IS NULL ORDER BY job") == [
        {"job": "default/bystander", "gpus": 1, "state": "running"},
        {"job": "default/train-0", "gpus": 2, "state": "running"},
    ]


def test_a_token_that_is_void_in_mid_run_loses_no_job_and_no_event(cluster, tmp_path):
    """The first token says that it expires. The second does not, and is revoked."""
    profile = {"load": [{"name": "steady", "jobs": 64, "arrival": {"constant": "4/s"}, "runtime": "0.2s"}]}
    cluster.account("plugin", write_profile(tmp_path, **profile))
    secret = cluster.create({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": "default"}})
    tokens = [cluster.token("plugin"), cluster.token("plugin", "s"), cluster.token("plugin")]
    calls, plugin = tmp_path / "calls", tmp_path / "plugin.py"
    plugin.write_text(f"""
import datetime, json, os, pathlib
calls = pathlib.Path({str(calls)!r})
with calls.open("a") as file:
    file.write(os.environ["KUBERNETES_EXEC_INFO"] + "\\n")
nth = len(calls.read_text().splitlines())
soon = (datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=2)).isoformat()
status = {{"token": {tokens}[min(nth, 3) - 1], "expirationTimestamp": soon if nth == 1 else None}}
print(json.dumps({{"status": status}}))
""")
    spec = {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": [str(plugin)]}
    with running(tmp_path, profile, "--yes", *cluster.context(tmp_path, {"exec": spec})) as storm:
        wait_for(lambda: calls.exists() and len(calls.read_text().splitlines()) == 2)
        cluster.api.delete(secret).raise_for_status()
        outcome = storm.finish()
    assert outcome.code == 0, outcome
    assert [json.loads(line)["kind"] for line in calls.read_text().splitlines()] == ["ExecCredential"] * 3
    assert outcome.verdict["jobs"] == {"succeeded": 64}
    assert outcome.sql("SELECT count(*) AS pods, count(started_s) AS ran FROM pods WHERE job LIKE 'steady%'") == [
        {"pods": 64, "ran": 64}
    ]


def test_simulated_nodes_are_tainted_take_faults_and_go(cluster, tmp_path):
    profile = {
        "nodes": {"pool": "h100", "count": 2},
        "load": [{"name": "a", "jobs": 4, "runtime": "1s"}],
        "faults": [{"kind": "node-flap", "nodes": "h100-1", "for": "1s"}],
    }
    token = cluster.account("simulating", write_profile(tmp_path, **profile), "--simulate-nodes")
    before = cluster.listing()
    outcome = run(tmp_path, profile, "--yes", "--simulate-nodes", *cluster.context(tmp_path, {"token": token}))
    assert outcome.code == 0, outcome
    assert cluster.listing() == before
    [used] = outcome.sql("SELECT bool_and(node LIKE 'storm-%') AS ours FROM pods WHERE job LIKE 'a-%'")
    [taints] = outcome.sql("""
        SELECT bool_and(contains(object ->> '$.spec.taints', 'stormgpu.io/simulated')) AS always
        FROM events WHERE kind = 'Node' AND name LIKE 'storm-%'
    """)
    assert used["ours"] and taints["always"]


def test_the_load_is_confined_and_an_applied_fault_is_deleted_to_heal(cluster, tmp_path):
    chaos = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "${prefix}-${node}"}}
    chaos["spec"] = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "none"}}}
    kubectl = [sys.executable, str(tmp_path / "exists.py"), "${prefix}-${node}"]
    (tmp_path / "exists.py").write_text(f"""
import httpx, ssl, sys
tls = ssl.create_default_context(cafile={cluster.cluster["certificate-authority"]!r})
tls.load_cert_chain({cluster.user["client-certificate"]!r})
url = "{cluster.cluster["server"]}/apis/policy/v1/namespaces/default/poddisruptionbudgets/" + sys.argv[1]
sys.exit(httpx.get(url, verify=tls, trust_env=False).is_error)
""")
    profile = {
        "load": [{"name": "a", "jobs": 12, "gpus": 2}],
        "faults": [{"kind": "apply", "manifest": chaos, "confirm": kubectl, "for": "3s"}],
        "checks": [{"gpu_allocation": {"min": "30%"}}],
    }
    before = cluster.listing()
    limits = "--node-selector", "kubernetes.io/hostname notin (h100-0)", "--max-gpus", "12"
    outcome = run(tmp_path, profile, "--yes", *limits, *cluster.context(tmp_path))
    assert outcome.code == 0, outcome
    assert outcome.sql("SELECT DISTINCT node FROM pods WHERE job LIKE 'a-%'") == [{"node": "h100-1"}]
    assert outcome.sql("SELECT target, landed FROM faults") == [{"target": "h100-1", "landed": True}]
    assert cluster.listing() == before


@pytest.mark.skipif(
    not re.fullmatch("[a-z0-9][-a-z0-9]*", socket.gethostname()), reason="no pod can have this host's name"
)
def test_a_controller_kill_deletes_the_pod_that_holds_the_lease(cluster, tmp_path):
    """The lab's scheduler signs its lease with this host's name. The test plays the kubelet of a pod of that name."""
    profile = {
        "load": [{"name": "steady", "jobs": 30, "arrival": {"constant": "5/s"}, "runtime": "0.2s"}],
        "faults": [{"at": "1s", "kind": "controller-kill", "target": "scheduler", "graceful": True}],
        "checks": [{"failover_time": {"max": "2m"}}],
    }
    token = cluster.account("killer", write_profile(tmp_path, **profile), "--allow-disruption")
    leader = cluster.create(pod(socket.gethostname(), namespace="kube-system"))
    wait_for(lambda: cluster.get(leader)["status"]["phase"] == "Running")
    context = cluster.context(tmp_path, {"token": token})
    with running(tmp_path, profile, "--yes", "--allow-disruption", *context) as storm:
        wait_for(lambda: cluster.api.get(leader).status_code == 404)
        cluster.process("kube-scheduler").terminate()
        outcome = storm.finish()
    assert outcome.code == 0, outcome
    assert outcome.sql("SELECT target, landed FROM faults") == [{"target": socket.gethostname(), "landed": True}]


def test_a_restart_of_the_only_api_server_loses_and_doubles_no_job(cluster, tmp_path):
    profile = {"load": [{"name": "steady", "jobs": 40, "arrival": {"constant": "5/s"}, "runtime": "0.2s"}]}
    token = cluster.account("restarted", write_profile(tmp_path, **profile))
    with running(tmp_path, profile, "--yes", *cluster.context(tmp_path, {"token": token})) as storm:
        wait_for(lambda: cluster.get(f"/api/v1/pods?labelSelector={labels.RUN}")["items"])
        cluster.kill("kube-apiserver")
        outcome = storm.finish()
    assert (outcome.code, outcome.verdict["jobs"]) == (3, {"succeeded": 40}), outcome
    assert outcome.check("jobs_accounted")["violations"] == 0
    assert outcome.sql("SELECT count(DISTINCT uid) AS jobs FROM events WHERE kind = 'Job'") == [{"jobs": 40}]
    assert {"kind": "Pod"} in outcome.sql("SELECT kind FROM gaps")
    assert not any("storm-" in str(key) for key in cluster.listing())
