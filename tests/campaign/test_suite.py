"""`stormgpu suite` as a user runs it."""

import json
import shutil
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from stormgpu.judge.matrix import Cell, Column, Matrix, Row
from stormgpu.report import matrix as matrix_files
from tests.campaign.sabotage import assert_it_fails
from tests.program import PROGRAM, stormgpu

HOSTILE = "<script>x</script> | @all"


def cells(folder):
    return {(each["scenario"], each["column"]): each for each in read(folder)["cells"]}


def read(folder):
    return json.loads((folder / "suite.json").read_text())


def stored(folder, name, verdict, reason="", **column):
    folder.mkdir()
    (run := folder / "evidence").mkdir()
    cell = Cell(scenario="gang", scheduler="kube", column=name, verdict=verdict, reason=reason, run=str(run))
    row = Row(id="gang", name="", category="scheduling", level="MUST", requirement="")
    matrix_files.write(
        folder, Matrix(cells=[cell], columns=[Column(name=name, scheduler="kube", **column)], scenarios=[row])
    )
    return folder


def test_what_is_unsupported_says_why_and_runs_nothing(tmp_path):
    done = stormgpu("suite", "--only", "admission-gate,opt-in", "--scheduler", "kube,dra", "--out", tmp_path)
    assert done.returncode == 3
    assert {(each["verdict"], each["run"]) for each in cells(tmp_path).values()} == {("unsupported", None)}
    assert "opt-in on kube, dra: it cannot express work that has not opted in" in done.stdout
    assert [suite.get("skipped") for suite in ElementTree.parse(tmp_path / "junit.xml").getroot()] == ["2", "2"]


def test_a_teams_levels_select_score_and_stay(tmp_path):
    (levels := tmp_path / "levels.yaml").write_text("opt-in: may\nadmission-gate: {level: MUST, id: GPU-7}\n")
    common = "suite", "--scheduler", "kube", "--out", tmp_path / "out", "--only", "admission-gate,opt-in"
    stormgpu(*common, "--levels", levels, "--level", "MUST")
    assert list(cells(tmp_path / "out")) == [("admission-gate", "kube")]
    assert "admission-gate (GPU-7)" in stormgpu(*common).stdout
    assert read(tmp_path / "out")["scores"]["kube"]["MUST"] == {
        "pass": 0,
        "fail": 0,
        "inconclusive": 0,
        "unsupported": 1,
        "of": 1,
    }
    assert "(MUST, GPU-7)" in (tmp_path / "out" / "test-plan.md").read_text()


def test_merging_keeps_every_column_and_its_evidence_wherever_that_has_moved(tmp_path):
    ours = stored(tmp_path / "ours", "kube", "pass")
    theirs = shutil.move(stored(tmp_path / "there", "prod/kube", "fail", HOSTILE, context="prod"), tmp_path / "theirs")
    done = stormgpu("suite", "--merge", ours, "--merge", theirs, "--out", tmp_path / "all")
    assert done.returncode == 1, done.stderr
    merged = cells(tmp_path / "all")
    assert [(key[1], each["verdict"]) for key, each in merged.items()] == [("kube", "pass"), ("prod/kube", "fail")]
    assert merged["gang", "prod/kube"]["run"] == str(tmp_path / "theirs" / "evidence")
    page = (tmp_path / "all" / "suite.html").read_text()
    assert "../theirs/evidence/report.html" in page and "<script" not in page
    assert HOSTILE in done.stdout and "\\<script\\>" in (tmp_path / "all" / "suite.md").read_text()


def test_a_merge_replaces_no_verdict_and_can_name_its_columns(tmp_path):
    ours, other = stored(tmp_path / "ours", "kube", "fail"), stored(tmp_path / "other", "kube", "pass")
    done = stormgpu("suite", "--merge", other, "--out", ours)
    assert done.returncode == 2 and "fail in one suite and pass in the other" in done.stderr
    stormgpu("suite", "--merge", other, "--out", ours, "--name", "later")
    assert {key[1]: each["verdict"] for key, each in cells(ours).items()} == {"kube": "fail", "later/kube": "pass"}


@pytest.mark.parametrize("other", [{"settings": ["--set seed=1"]}, {"versions": {"Kubernetes": "2"}}])
def test_one_column_never_holds_two_targets(tmp_path, other):
    ours = stored(tmp_path / "ours", "kube", "pass", versions={"Kubernetes": "1"})
    before = (ours / "suite.json").read_text()
    done = stormgpu("suite", "--merge", stored(tmp_path / "other", "kube", "fail", **other), "--out", ours)
    assert done.returncode == 2 and "--name" in done.stderr
    assert (ours / "suite.json").read_text() == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--only", "gnag"], "gang"),
        (["--category", "qouta"], "quota"),
        (["--only", "gang", "--level", "MAY"], "no scenario matches"),
        (["--scheduler", "kube,slurm"], "slurm"),
        (["--levels", "levels.yaml"], "levels.yaml:1"),
        (["--set", "sead=1", "--only", "gang"], "seed"),
        (["--context", "prod"], "--scheduler"),
        (["--metrics", "http://127.0.0.1:1"], "--context"),
        (["--only", "gang", "--skip", "gang"], "no scenario matches"),
        (["--stretch", "nan"], "--stretch"),
        (["--merge", ".", "--only", "gang"], "whole suites"),
        (["--merge", "."], "holds no suite"),
        (["--scenarios", "."], "levels.yaml"),
        (["--out", ".", "--only", "gang"], "not empty"),
    ],
)
def test_bad_input_is_named_before_anything_runs(tmp_path, arguments, words):
    (tmp_path / "levels.yaml").write_text("gang: OUGHT\n")
    (tmp_path / "kubeconfig").write_text("{}")
    arguments = [*arguments, *(["--kubeconfig", "kubeconfig"] if "prod" in arguments else [])]
    done = stormgpu("suite", *arguments, cwd=tmp_path)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert not list(tmp_path.rglob("manifest.json"))


@pytest.mark.lab
def test_it_resumes_after_ctrl_c_and_leaves_evidence(tmp_path):
    arguments = ["suite", "--only", "priority-rbac,queue-visibility", "--scheduler", "kube", "--out", tmp_path]
    with subprocess.Popen([PROGRAM, *arguments], stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as child:
        assert any(line.startswith("[1/2]") for line in child.stderr)
        child.send_signal(signal.SIGINT)
        assert "To go on" in child.stderr.read()
    assert child.returncode == 130
    first = cells(tmp_path)
    assert list(first) == [("priority-rbac", "kube")]

    done = stormgpu(*arguments)
    assert done.returncode == 0 and "Running 1 cell " in done.stderr, done.stderr + done.stdout
    assert cells(tmp_path)["priority-rbac", "kube"] == first["priority-rbac", "kube"]
    assert all((Path(each["run"]) / "report.html").exists() for each in cells(tmp_path).values())
    assert read(tmp_path)["columns"][0]["versions"] == {"Kubernetes": "v1.34.3"}


@pytest.mark.lab
def test_two_gangs_deadlock_on_kube_and_not_on_kueue(tmp_path):
    done = stormgpu("suite", "--only", "fragmentation-deadlock", "--scheduler", "kube,kueue", "--out", tmp_path)
    kube, kueue = cells(tmp_path).values()
    assert (done.returncode, kube["verdict"], kueue["verdict"]) == (1, "fail", "pass"), done.stdout
    assert "deadlock: each gang waits" in kube["reason"]


@pytest.mark.lab
def test_a_broken_configuration_is_noticed(tmp_path):
    assert_it_fails(tmp_path, "namespace-quota")


def test_the_roles_of_a_whole_suite_a_run_and_a_recording_stand_side_by_side():
    printed = [
        stormgpu(*command)
        for command in (["suite", "--print-rbac", "--scheduler", "kube"], ["rbac", "smoke"], ["record", "--print-rbac"])
    ]
    assert [each.returncode for each in printed] == [0, 0, 0], printed[0].stderr
    roles = [body for each in printed for body in yaml.safe_load_all(each.stdout) if body["kind"] == "ClusterRole"]
    assert len({body["metadata"]["name"] for body in roles}) == 3
