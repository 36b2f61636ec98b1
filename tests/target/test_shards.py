"""One plan sent by several processes, and runs that are kept in S3."""

import contextlib
import json
import os
import subprocess
import sys

import pytest
import yaml

from stormgpu.kube import labels
from tests.program import PATIENCE_S, PROGRAM, Outcome, stormgpu, wait_for, write_profile
from tests.s3 import open_s3

pytestmark = pytest.mark.lab
STORM = {
    "tenants": {"a": {}, "b": {}},
    "load": [
        {"name": "x", "tenant": "a", "jobs": 13, "arrival": {"poisson": "10/s"}, "gpus": {"choice": {1: 2, 2: 1}}},
        {"name": "y", "tenant": "b", "jobs": 7, "kind": "Pod", "runtime": "200ms"},
    ],
}
ENDLESS = {"load": [{"name": "x", "jobs": 600, "kind": "Pod", "gpus": 0, "arrival": {"constant": "2/s"}}]}
SKEW_S = 37


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with open_s3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def start():
    with contextlib.ExitStack() as children:

        def start(*arguments, **env):
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "env": os.environ | env}
            child = children.enter_context(subprocess.Popen([PROGRAM, *map(str, arguments)], **options))
            children.callback(child.kill)
            return child

        yield start


def ended(child, code):
    output = child.communicate(timeout=PATIENCE_S)[0]
    assert child.returncode == code and "Traceback" not in output, output
    return output


def planned(profile):
    return sorted(json.loads(line)["job"] for line in stormgpu("plan", profile, "--json").stdout.splitlines())


def ours(cluster):
    return [
        each
        for kind in ("api/v1/pods", "apis/batch/v1/jobs", "api/v1/namespaces")
        for each in cluster.get(f"/{kind}?labelSelector={labels.RUN}")["items"]
    ]


def test_three_shards_submit_exactly_the_plan_on_one_clock(cluster, tmp_path, start):
    profile, out = write_profile(tmp_path, **STORM), tmp_path / "run"
    (skewed := tmp_path / "skewed").mkdir()
    (skewed / "sitecustomize.py").write_text(f"import time\nreal = time.time\ntime.time = lambda: real() + {SKEW_S}\n")
    common = "run", profile, "--out", out, "--yes", *cluster.context(tmp_path), "--shard"
    others = [start(*common, "2/3"), start(*common, "0/3", PYTHONPATH=str(skewed))]
    outcome = Outcome(out, 0, ended(start(*common, "1/3"), 0))
    assert "sent 7 jobs" in ended(others[0], 0) and "Shard 3 of 3 sent 6 jobs" in ended(others[1], 0)

    sent = outcome.sql("SELECT name, sent_s - due_s AS late_s FROM requests WHERE verb = 'create' AND status = 201")
    assert sorted(row["name"] for row in sent) == planned(profile)
    assert outcome.verdict["jobs"] == {"succeeded": 20} and not ours(cluster)
    clocks = {row["node"]: row for row in outcome.sql("FROM clocks")}
    for name, ahead_s in {"shard-2": 0, "shard-3": SKEW_S}.items():
        assert abs(clocks[name]["ahead_s"] - ahead_s) <= clocks[name]["round_trip_s"] + 0.01
    # The lead hears of no job before its shard sent it.
    [early] = outcome.sql("""
        SELECT max(sent_s - t_s) AS s FROM requests r JOIN events e USING (name, kind)
        WHERE verb = 'create' AND attempt = 1
    """)
    assert early["s"] <= outcome.verdict["overhead"]["clock_doubt_s"]
    assert {row["source"] for row in outcome.sql("FROM overhead")} == {"run", "shard-2", "shard-3"}
    assert "no place for this one" in ended(start(*common, "2/3"), 2)


def test_a_lost_shard_ends_the_run_as_inconclusive_and_the_others_stop(cluster, tmp_path, start):
    common = "run", write_profile(tmp_path, **ENDLESS), "--out", tmp_path / "run", "--yes", *cluster.context(tmp_path)
    lead, second, third = (start(*common, "--shard", f"{number}/3") for number in (1, 2, 3))
    wait_for(lambda: any(each["metadata"]["name"] == "x-2" for each in ours(cluster)))
    third.kill()
    outcome = Outcome(tmp_path / "run", 3, ended(lead, 3))
    ended(second, 0)
    assert "shard 3 was lost" in outcome.output and outcome.check("jobs_accounted")["reason"] == "shard-3 was lost"
    assert not any(check["verdict"] == "pass" for check in outcome.verdict["checks"] if check["name"] != "lab_healthy")
    assert not ours(cluster)


def test_a_shard_with_another_plan_sends_nothing(cluster, tmp_path, start):
    common = "run", write_profile(tmp_path, **STORM), "--out", tmp_path / "run", "--yes", *cluster.context(tmp_path)
    lead, other = start(*common, "--shard", "1/2"), start(*common, "--shard", "2/2", "--seed", "9")
    assert "its plan is not the lead's" in ended(other, 2)
    assert "shard 2 was lost: its plan is not the lead's" in ended(lead, 4)
    assert not ours(cluster)


def test_shards_stop_without_their_lead_and_the_stored_journal_cleans_up(cluster, tmp_path, start, s3):
    context = cluster.context(tmp_path)
    common = "run", write_profile(tmp_path, **ENDLESS), "--out", "s3://runs/headless", "--yes", *context
    env = s3.env | {"TMPDIR": str(tmp_path)}
    lead, other = (start(*common, "--shard", f"{number}/2", **env) for number in (1, 2))
    wait_for(lambda: any(each["metadata"]["name"] == "x-1" for each in ours(cluster)))
    assert "still in use" in ended(start("clean", "s3://runs/headless", **env), 2)
    lead.kill()
    assert "the lead was silent" in ended(other, 4)
    ended(start("clean", "s3://runs/headless", **env), 0)
    assert not ours(cluster)
    ended(start("check", "s3://runs/headless", **env), 3)


def test_the_workers_job_is_accepted_and_its_command_sends_the_plan_into_s3(cluster, tmp_path, start, s3):
    """Simulated nodes run no container, so the test runs what the Job says, under the printed RBAC."""
    (tmp_path / "jobs.csv").write_text("at,runtime,gpus\n0,1,1\n0.5,1,2\n1,1,1\n")
    pod = {"patch": {"spec": {"containers": [{"name": "work", "env": [{"name": "TOKEN", "value": "hunter2"}]}]}}}
    profile = write_profile(tmp_path, **STORM | {"load": [*STORM["load"], {"name": "t", "trace": "jobs.csv"}]}, pod=pod)
    token, out, jobs = cluster.account("workers", profile), "s3://runs/a$(b)", planned(profile)
    context = cluster.context(tmp_path, {"token": token})
    team = "--workers", 2, "--worker-image", "stormgpu.invalid/stormgpu:1", "--worker-account", "default/workers"
    lead = start("run", profile, "--out", out, "--yes", *context, *team, **s3.env)

    def launched():
        assert lead.poll() is None, lead.stdout.read()
        return [each for each in ours(cluster) if each["metadata"]["name"].startswith("stormgpu-workers-")]

    wait_for(lambda: len(launched()) == 3)
    (tmp_path / "jobs.csv").unlink()
    config = yaml.safe_load((tmp_path / "kubeconfig").read_text())
    config["contexts"][0]["name"] = "in-cluster"
    (tmp_path / "pod-config").write_text(yaml.safe_dump(config))
    workers = []
    for each in (each for each in launched() if "containers" in each["spec"]):
        index, container = each["metadata"]["annotations"][labels.GANG_INDEX], each["spec"]["containers"][0]
        words = [word.replace("$(JOB_COMPLETION_INDEX)", index).replace("$$", "$") for word in container["args"]]
        env = {variable["name"]: variable.get("value", index) for variable in container["env"]}
        workers.append(start(*words, KUBECONFIG=str(tmp_path / "pod-config"), **env, **s3.env))
    assert f"Run directory: {out}" in ended(lead, 0)
    for worker in workers:
        ended(worker, 0)
    assert not ours(cluster)

    query = "SELECT name FROM requests WHERE verb = 'create' AND status = 201 ORDER BY 1"
    assert ended(start("sql", out, query, "--format", "csv", **s3.env), 0).split()[1:] == jobs
    assert "23 succeeded" in ended(start("check", out, **s3.env), 0)
    assert ended(start("report", out, **s3.env), 0) == f"{out}/report.html\n"
    script = "import sys, stormgpu; print(len(stormgpu.open_run(sys.argv[1]).sql('FROM jobs WHERE load IS NOT NULL')))"
    assert subprocess.check_output([sys.executable, "-c", script, out], env=os.environ | s3.env) == b"23\n"
    files = s3.files("runs/a$(b)")
    assert {"verdict.json", "report.html"} <= files.keys() and not any(b"hunter2" in each for each in files.values())
    assert "is not empty" in ended(start("run", "smoke", "--out", out, **s3.env), 2)
