"""`stormgpu run` on the real lab: its verdicts, and every way it can be cut short."""

import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from tests.program import OPENB, gone, needs_openb, run, running, stormgpu, wait_for

pytestmark = pytest.mark.lab
REPO = Path(__file__).parents[2]
ENDLESS = {"timeout": "2m", "load": [{"name": "a", "jobs": 2000, "arrival": {"constant": "20/s"}}]}


def test_smoke_passes_from_a_wheel_outside_the_checkout(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site", REPO]
    subprocess.run(install, check=True)
    script = "import stormgpu.cli.main as m; print(m.__file__); m.main()"
    options = {"cwd": tmp_path, "capture_output": True, "text": True, "check": False}
    done = subprocess.run(
        ["env", f"PYTHONPATH={tmp_path / 'site'}", sys.executable, "-c", script, "run", "smoke"], **options
    )
    assert done.returncode == 0, done.stderr + done.stdout
    assert done.stdout.startswith(str(tmp_path / "site"))
    assert "simulated nodes" in done.stdout
    (folder,) = (tmp_path / "runs").iterdir()
    assert ElementTree.parse(folder / "junit.xml").find("testsuite").get("failures") == "0"

    before = (folder / "verdict.json").read_bytes()
    assert stormgpu("run", "smoke", "--out", folder).returncode == 2
    assert stormgpu("check", folder).returncode == 0
    assert (folder / "verdict.json").read_bytes() == before


def test_two_active_schedulers_overcommit(tmp_path):
    outcome = run(tmp_path, "split-brain")
    assert outcome.code == 1, outcome
    row = outcome.check("gpu_overcommit")["rows"][0]
    assert row["bound"] > row["offered"] == 8
    assert row["node"] in outcome.output
    assert row["pods"] in outcome.output
    assert row["t_s"] > 0


def test_a_missed_threshold_fails_and_the_timeout_alone_does_not(tmp_path):
    load = [{"name": "a", "jobs": 5, "gpus": 8, "runtime": "1h"}]
    checks = [{"queue_wait": {"max": "2s"}}, {"starvation": {"max": "1h"}}]
    outcome = run(tmp_path, {"timeout": "4s", "load": load, "checks": checks})
    code, missed = (3, "inconclusive") if outcome.sql("SELECT 1 WHERE is_saturated()") else (1, "fail")
    assert (outcome.code, outcome.verdict["ended"]) == (code, "timeout"), outcome
    verdicts = {check["name"]: check["verdict"] for check in outcome.verdict["checks"]}
    assert (verdicts.pop("queue_wait"), verdicts.pop("starvation")) == (missed, "inconclusive")
    assert set(verdicts.values()) == {"pass"}


def test_the_first_ctrl_c_stops_heals_and_judges(tmp_path):
    faults = [{"at": "1s", "kind": "node-drain"}, {"at": "1h", "kind": "node-loss"}]
    with running(tmp_path, ENDLESS | {"faults": faults}) as live:
        live.wait_for_output("node-drain-1 confirmed")
        children, private = live.process.children(recursive=True), live.private_folder()
        live.child.send_signal(signal.SIGINT)
        outcome = live.finish()
    assert outcome.code == 130, outcome
    assert (outcome.verdict["verdict"], outcome.verdict["ended"]) == ("inconclusive", "interrupted")
    drain, loss = outcome.verdict["faults"]
    assert drain["restored_s"] >= drain["healed_s"] > drain["confirmed_s"]
    assert loss["injected_s"] is None
    assert all(map(gone, children))
    assert not private.exists()


def test_the_second_ctrl_c_quits(tmp_path):
    with running(tmp_path, ENDLESS) as live:
        live.wait_for_output("Submitting")
        children, private = live.process.children(recursive=True), live.private_folder()
        live.descendant("kube-apiserver").suspend()  # Winding down now takes long.
        live.child.send_signal(signal.SIGINT)
        live.wait_for_output("Ctrl-C again")
        live.child.send_signal(signal.SIGINT)
        outcome = live.finish()
    assert outcome.code == 130
    assert not (outcome.path / "verdict.json").exists()
    assert wait_for(lambda: all(map(gone, children)) and not private.exists())


def test_ctrl_c_while_the_lab_starts(tmp_path):
    with running(tmp_path, ENDLESS) as live:
        live.wait_for_output("Starting the control plane")
        live.child.send_signal(signal.SIGINT)
        outcome = live.finish()
    assert (outcome.code, outcome.manifest["ended"]) == (130, "interrupted"), outcome
    assert "Traceback" not in outcome.output


def test_kill_9_in_mid_fault_leaves_no_process_and_a_capture_that_never_passes(tmp_path):
    faults = [{"at": "3s", "kind": "controller-pause", "target": "scheduler", "for": "1m"}]
    with running(tmp_path, ENDLESS | {"faults": faults}) as live:
        live.wait_for_output("controller-pause-1 confirmed")
        children, private = live.process.children(recursive=True), live.private_folder()
        assert live.descendant("kube-scheduler").status() == psutil.STATUS_STOPPED
        live.child.kill()
        outcome = live.finish()
    assert wait_for(lambda: all(map(gone, children)) and not private.exists())
    assert stormgpu("check", outcome.path).returncode == 3
    assert "pass" not in {check["verdict"] for check in outcome.verdict["checks"] if check["name"] == "gpu_overcommit"}
    assert outcome.verdict["ended"] == "killed"
    assert outcome.verdict["jobs"]["succeeded"] > 0
    confirmed_s = float(next(line for line in outcome.output.splitlines() if "confirmed" in line).split()[0])
    assert outcome.sql("SELECT max(t_s) AS t FROM events")[0]["t"] > confirmed_s - 1
    assert "thaw" in (outcome.path / "undo.jsonl").read_text()


def test_a_full_disk_ends_the_run_and_what_is_there_is_judged(tmp_path):
    with running(tmp_path, ENDLESS) as live:
        live.wait_for_output("Submitting")
        live.process.rlimit(psutil.RLIMIT_FSIZE, (150_000, 150_000))
        outcome = live.finish()
    assert outcome.code == 4, outcome
    assert "cannot write" in outcome.output
    assert "Traceback" not in outcome.output
    assert (outcome.verdict["verdict"], outcome.verdict["ended"]) == ("inconclusive", "error")
    assert outcome.sql("SELECT count(*) > 0 AS any FROM pods") == [{"any": True}]


def test_a_node_that_turns_not_ready_by_itself_spoils_the_run(tmp_path):
    profile = {"lab": {"clock": "real"}, "timeout": "10s", "load": [{"name": "a", "jobs": 4, "runtime": "1h"}]}
    with running(tmp_path, profile) as live:
        live.wait_for_output("Submitting")
        live.descendant("stormgpu.sim").suspend()
        outcome = live.finish()
    assert outcome.code == 3, outcome
    assert outcome.check("lab_healthy")["rows"][0]["problem"] == "turned NotReady"


@needs_openb
def test_the_openb_trace_is_all_accounted_for(tmp_path):
    pods = {"name": "openb", "trace": str(OPENB / "openb_pod_list_default.csv"), "limit": 400}
    nodes = {"trace": str(OPENB / "openb_node_list_gpu_node.csv"), "limit": 40}
    outcome = run(
        tmp_path, {"settle": "3s", "nodes": nodes, "load": [pods | {"arrival": "burst", "runtime": "forever"}]}
    )
    assert outcome.code == 0, outcome
    assert outcome.verdict["jobs"].keys() == {"running", "pending"}
    assert outcome.check("jobs_accounted")["examined"] == 400
