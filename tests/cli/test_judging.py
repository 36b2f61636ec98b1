"""`stormgpu sql` and `stormgpu check`. Most tests call the entry point in this process, which spares its imports."""

import codecs
import csv
import json
import subprocess
import sys
from typing import NamedTuple

import pytest

from stormgpu.cli import exits
from stormgpu.cli.main import main
from tests import program
from tests.judge.history import History


class Done(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def stormgpu(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["stormgpu", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Done(stopped.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def h(tmp_path):
    h = History(tmp_path / "run")
    h.ran("quick", 0, until=5)
    h.ran("slow", 1, start=3.5, gpus=2)
    return h


def assert_bad_input(done, words):
    assert done.code == 2, done
    assert words in done.err
    assert "Traceback" not in done.err


class TestSql:
    QUERY = "SELECT job, started_s, finished_s FROM jobs ORDER BY job"

    def test_a_table_is_the_default(self, stormgpu, h):
        done = stormgpu("sql", h.save(), self.QUERY)
        head, _, *rows = map(str.split, done.out.splitlines())
        assert (done.code, done.err, head) == (0, "", ["job", "started_s", "finished_s"])
        assert rows == [["quick", "0", "5"], ["slow", "3.5", "NULL"]]

    def test_csv(self, stormgpu, h):
        done = stormgpu("sql", h.save(), self.QUERY, "--format", "csv")
        assert done == (0, "job,started_s,finished_s\nquick,0.0,5.0\nslow,3.5,\n", "")

    def test_json_from_the_installed_command(self, h):
        done = program.stormgpu("sql", h.save(), self.QUERY, "--format", "json")
        assert (done.returncode, done.stderr) == (0, "")
        assert json.loads(done.stdout) == [
            {"job": "quick", "started_s": 0, "finished_s": 5},
            {"job": "slow", "started_s": 3.5, "finished_s": None},
        ]

    def test_csv_quotes_text_and_defuses_formulas(self, stormgpu, h):
        done = stormgpu("sql", h.save(), """SELECT '=1+1' AS "@a", -1 AS b, 'x,"y"' AS c""", "--format", "csv")
        assert list(csv.reader(done.out.splitlines())) == [["'@a", "b", "c"], ["'=1+1", "-1", 'x,"y"']]

    def test_only_a_table_is_cut_short_and_it_says_so(self, stormgpu, h):
        run, query = h.save(), "FROM range(1001)"
        done = stormgpu("sql", run, query)
        assert done.out.split()[-1] == "999"
        assert "first 1,000 rows" in done.err
        assert len(json.loads(stormgpu("sql", run, query, "--format", "json").out)) == 1001

    def test_a_killed_run_is_read_with_a_warning(self, stormgpu, h):
        h.manifest = {"ended": None, "end_s": None}
        done = stormgpu("sql", h.save(), "FROM jobs WHERE false", "--format", "json")
        assert (done.code, json.loads(done.out)) == (0, [])
        assert "partial data" in done.err

    @pytest.mark.parametrize(
        ("query", "words"),
        [
            ("SELEC 1", "syntax error"),
            ("SELECT nonsense FROM jobs", "nonsense"),
            ("SELECT CAST(job AS INTEGER) FROM jobs", "Conversion Error"),
            ("", "expected one SELECT"),
            ("SELECT 1 AS a, 2 AS a", "more than one column named a"),
        ],
    )
    def test_a_mistake_is_bad_input(self, stormgpu, h, query, words):
        assert_bad_input(stormgpu("sql", h.save(), query, "--format", "json"), words)

    @pytest.mark.parametrize(
        ("query", "words"),
        [
            ("FROM read_text('{folder}/private.csv')", "Permission Error"),
            ("COPY jobs TO '{folder}/private.csv'", "Permission Error"),
            ("ATTACH '{folder}/new.db'", "Permission Error"),
            ("SET enable_external_access = true; FROM '{folder}/private.csv'", "locked"),
        ],
    )
    def test_it_neither_reads_nor_writes_files(self, stormgpu, h, tmp_path, query, words):
        (tmp_path / "private.csv").write_text("swordfish\n")
        done = stormgpu("sql", h.save(), query.format(folder=tmp_path))
        assert_bad_input(done, words)
        assert "swordfish" not in done.out + done.err
        assert (tmp_path / "private.csv").read_text() == "swordfish\n"
        assert {path.name for path in tmp_path.iterdir()} == {"run", "private.csv"}

    def test_a_folder_of_repeats_is_queried_whole_and_explained_one_by_one(self, stormgpu, tmp_path):
        first = History(tmp_path / "repeat-1").save()
        assert_bad_input(stormgpu("explain", tmp_path, "x"), str(first))
        assert str(first) in stormgpu("sql", tmp_path, "SELECT run FROM runs").out


class TestCheck:
    @pytest.mark.parametrize(
        ("overcommit", "ending", "code", "verdict"),
        [
            (False, {}, 0, "pass"),
            (True, {}, 1, "fail"),
            (False, {"ended": None, "end_s": None}, 3, "inconclusive"),
            (False, {"ended": "error", "error": "the disk is full"}, 4, "inconclusive"),
            (True, {"ended": "error", "error": "the disk is full"}, 1, "fail"),
        ],
    )
    def test_the_exit_code_follows_the_verdict(self, stormgpu, h, overcommit, ending, code, verdict):
        h.ran("big", 6, gpus=7 if overcommit else 6)
        h.manifest = ending
        done = stormgpu("check", h.save())
        assert done.code == code, done
        assert f"Verdict: {verdict.upper()}" in done.out
        assert ("the disk is full" in done.err) == ("error" in ending)
        assert json.loads((h.path / "verdict.json").read_text())["verdict"] == verdict
        assert (h.path / "junit.xml").is_file()

    @pytest.mark.parametrize(("manifest", "words"), [(None, "not a run directory"), ("{", "damaged")])
    def test_what_is_no_run_is_bad_input(self, stormgpu, tmp_path, manifest, words):
        if manifest:
            (tmp_path / "manifest.json").write_text(manifest)
        assert_bad_input(stormgpu("check", tmp_path), words)


class TestOwnChecks:
    def test_rows_are_violations_and_the_stored_verdict_stays(self, stormgpu, h, tmp_path):
        (tmp_path / "late.sql").write_text("SELECT job FROM jobs WHERE started_s - due_s > 2;\n")
        (tmp_path / "huge.sql").write_text("SELECT job FROM jobs WHERE gpus > 8")
        (h.save() / "verdict.json").write_text("as it was")
        done = stormgpu("check", h.path, "--check", tmp_path / "late.sql", "--check", tmp_path / "huge.sql")
        assert done.code == 1
        shown = [line.split()[:2] for line in done.out.splitlines()]
        assert all(line in shown for line in (["late", "fail"], ["huge", "pass"], ["slow"]))
        assert (h.path / "verdict.json").read_text() == "as it was"

    @pytest.mark.parametrize(("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")])
    def test_a_file_from_windows_is_read(self, stormgpu, h, tmp_path, mark, encoding):
        text = "-- Größe\r\nSELECT job FROM jobs\r\nWHERE gpus > 8;\r\n"
        (tmp_path / "huge.sql").write_bytes(mark + text.encode(encoding))
        done = stormgpu("check", h.save(), "--check", tmp_path / "huge.sql")
        assert done.code == 0, done
        assert ["huge", "pass"] in [line.split()[:2] for line in done.out.splitlines()]

    @pytest.mark.parametrize("text", ["DELETE FROM jobs", "DELETE FROM jobs; FROM jobs", "-- to do"])
    def test_anything_but_one_select_is_bad_input(self, stormgpu, h, tmp_path, text):
        (tmp_path / "mine.sql").write_text(text)
        assert_bad_input(stormgpu("check", h.save(), "--check", tmp_path / "mine.sql"), "mine.sql: expected one SELECT")

    def test_a_missing_file_is_bad_input(self, stormgpu, h, tmp_path):
        assert_bad_input(stormgpu("check", h.save(), "--check", tmp_path / "none.sql"), "none.sql: cannot read it")


def test_a_query_that_is_not_utf8_is_bad_input(stormgpu, h):
    assert_bad_input(stormgpu("sql", h.save(), "SELECT '\udcff'"), "not UTF-8")


def test_a_file_name_that_is_not_utf8_is_shown(stormgpu, h, tmp_path):
    (tmp_path / "\udcff.sql").write_text("FROM jobs")
    assert stormgpu("check", h.save(), "--check", tmp_path / "\udcff.sql").code == 1


def test_a_reader_that_leaves_early_causes_no_traceback(h):
    command = [program.PROGRAM, "check", h.save()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", exits.BROKEN_PIPE)
