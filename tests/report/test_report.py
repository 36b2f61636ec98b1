"""The terminal summary, junit.xml and verdict.json."""

import io
import json
from datetime import datetime
from decimal import Decimal
from xml.etree import ElementTree

import pytest
from rich.console import Console

from stormgpu.judge.result import CheckResult, Result, numbered, overall
from stormgpu.report import files, terminal

HOSTILE = "[bold]x[/nothing] :smile: <a>&amp;]]> \x1b[2J\x00\x07\r\x9b\uffff"
AS_TEXT = r"[bold]x[/nothing] :smile: <a>&amp;]]> \x1b[2J\x00\x07\r\x9b\uffff"
FAULT = {
    "id": "node-loss-1",
    "target": "n0,n1,n2,n3,n4",
    "injected_s": 1.0,
    "confirmed_s": 7.26,
    "healed_s": None,
    "evidence": "NotReady",
}


def result_of(*checks, **fields):
    usual = {"run": "r", "profile": "story", "scheduler": "kube", "seed": 7, "ended": "finished", "duration_s": 12.34}
    usual["real_s"] = usual["duration_s"]
    return Result(verdict=overall(each.verdict for each in checks), checks=numbered(list(checks)), **usual | fields)


@pytest.fixture
def mixed():
    wait = {"name": "queue_wait", "stat": "p95", "unit": "duration", "limit": 2, "examined": 1200}
    rows = [{"job": f"job-{number}", "wait_s": 3.5} for number in range(20)]
    return result_of(
        CheckResult(**wait, verdict="pass", measured=1.25, options={"tenant": "a"}),
        CheckResult(**wait, verdict="fail", measured=3.5, reason="too slow", violations=30, rows=rows),
        CheckResult(name="no_leaks", verdict="inconclusive", limit=0, reason="the capture of Pod has a gap"),
        jobs={"succeeded": 1199, "pending": 1},
    )


@pytest.fixture
def hostile():
    text = {"name": HOSTILE, "reason": HOSTILE, "options": {"tenant": HOSTILE}, "rows": [{HOSTILE: HOSTILE}]}
    fault = FAULT | {"target": HOSTILE, "evidence": HOSTILE}
    return result_of(CheckResult(verdict="fail", **text), profile=HOSTILE, run=HOSTILE, notes=[HOSTILE], faults=[fault])


def lines(result):
    """The summary's lines, without their padding."""
    out = io.StringIO()
    console = Console(file=out, width=1000, color_system=None)
    for part in terminal.summary(result):
        console.print(part)
    return [" ".join(filter(None, line.split(" "))) for line in out.getvalue().rstrip("\n").split("\n")]


class TestTerminal:
    def test_it_tells_the_run_each_check_and_the_verdict(self, mixed):
        shown = lines(mixed)
        assert shown[:3] == [
            "story on kube, seed 7, simulated nodes and GPUs",
            "Ran for 12.3 s, until no job was left",
            "Jobs: 1,199 succeeded, 1 pending",
        ]
        assert {
            "queue_wait p95 tenant=a pass 1.25 s <= 2 s 1,200",
            "queue_wait p95 fail 3.5 s <= 2 s 1,200",
            "no_leaks inconclusive - 0 0",
            "no_leaks: the capture of Pod has a gap",
        } <= set(shown)
        assert shown[-1] == "Verdict: FAIL"

    def test_a_run_that_skipped_gives_both_times(self, mixed):
        mixed.duration_s, mixed.real_s = 21_600, 54.3
        assert lines(mixed)[1] == "Ran for 6.0 h of cluster time (54.3 s of real time), until no job was left"
        assert ElementTree.fromstring(files.junit(mixed))[0].get("time") == "54.3"
        mixed.real_s = None
        assert lines(mixed)[1].startswith("Ran for 21,600.0 s of cluster time,")

    def test_a_failure_shows_its_first_rows_and_counts_the_rest(self, mixed):
        shown = lines(mixed)
        assert [line for line in shown if line.startswith("job-")] == [f"job-{number} 3.5" for number in range(5)]
        assert {"queue_wait p95: too slow", "and 25 more"} <= set(shown)

    def test_a_score_without_a_limit_is_not_called_a_pass(self):
        score = {"name": "determinism", "verdict": "pass", "unit": "share", "higher_is_better": True, "examined": 8}
        checks = CheckResult(**score, stat="ran", measured=1, limit=1), CheckResult(**score, stat="shape", measured=0.5)
        assert {
            "2 repeats in 12.3 s; each check is shown at its worst",
            "determinism ran pass 100% >= 100% 8",
            "determinism shape reported 50% none 8",
        } <= set(lines(result_of(*checks, repeats=["repeat-1", "repeat-2"])))

    def test_a_fault_is_one_line(self):
        assert "node-loss-1 n0, n1, n2 and 2 more 1.0 s 7.3 s - NotReady" in lines(result_of(faults=[FAULT]))

    def test_markup_and_control_characters_stay_text(self, hostile):
        shown = lines(hostile)
        assert all(line.isprintable() for line in shown)
        assert {
            f"{AS_TEXT} on kube, seed 7, simulated nodes and GPUs",
            f"node-loss-1 {AS_TEXT} 1.0 s 7.3 s - {AS_TEXT}",
            f"{AS_TEXT} tenant={AS_TEXT} fail - none 0",
            f"{AS_TEXT} tenant={AS_TEXT}: {AS_TEXT}",
        } <= set(shown)
        # The note, the column's name and the cell.
        assert shown.count(AS_TEXT) == 3


class TestJunit:
    def test_a_failure_fails_and_an_inconclusive_check_is_an_error(self, mixed, tmp_path):
        files.write(tmp_path, mixed, b"")
        [suite] = ElementTree.parse(tmp_path / "junit.xml").getroot()
        assert [suite.get(key) for key in ("name", "tests", "failures", "errors")] == ["stormgpu.story.kube", *"311"]
        assert {case.get("name"): [child.tag for child in case] for case in suite.iter("testcase")} == {
            "queue_wait": ["system-out"],
            "queue_wait-2": ["failure", "system-out"],
            "no_leaks": ["error", "system-out"],
        }
        assert suite.find(".//error").get("message") == "the capture of Pod has a gap"
        assert list(map(json.loads, suite.find(".//failure").text.splitlines())) == mixed.checks[1].rows

    def test_hostile_text_leaves_it_well_formed(self, hostile):
        root = ElementTree.fromstring(files.junit(hostile))
        assert root.find(".//testcase").get("name") == root.find(".//failure").get("message") == AS_TEXT
        assert root.find(".//property[@name='run']").get("value") == AS_TEXT
        assert root.find(".//a") is None


def written(folder, result):
    files.write(folder, result, b"")
    return json.loads((folder / "verdict.json").read_bytes(), parse_constant=pytest.fail)


class TestVerdictJson:
    def test_every_check_has_every_promised_key(self, mixed, tmp_path):
        verdict = written(tmp_path, mixed)
        keys = ("id", "name", "verdict", "measured", "limit", "examined", "reason")
        assert verdict["verdict"] == "fail"
        assert [tuple(check[key] for key in keys) for check in verdict["checks"]] == [
            ("queue_wait", "queue_wait", "pass", 1.25, 2, 1200, ""),
            ("queue_wait-2", "queue_wait", "fail", 3.5, 2, 1200, "too slow"),
            ("no_leaks", "no_leaks", "inconclusive", None, 0, 0, "the capture of Pod has a gap"),
        ]
        assert [len(check["rows"]) for check in verdict["checks"]] == [0, 20, 0]

    def test_text_is_kept_exactly(self, hostile, tmp_path):
        assert written(tmp_path, hostile)["checks"][0]["rows"] == [{HOSTILE: HOSTILE}]

    def test_whatever_a_query_returns_is_strict_json(self, tmp_path):
        row = {"exact": Decimal("1.5"), "nan": float("nan"), "inf": float("inf"), "at": datetime(2026, 1, 1)}
        verdict = written(tmp_path, result_of(CheckResult(name="mine", verdict="fail", rows=[row])))
        assert verdict["checks"][0]["rows"] == [{"exact": 1.5, "nan": None, "inf": None, "at": "2026-01-01T00:00:00"}]
