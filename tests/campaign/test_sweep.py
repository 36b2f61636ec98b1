"""`stormgpu sweep`."""

import csv
import json
import signal
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stormgpu.campaign.sweep import trials
from stormgpu.errors import InputError
from stormgpu.judge.database import open_database
from stormgpu.judge.measures import ALL
from stormgpu.judge.sweep import Outcome, Sweep, SweepCell, measure_allocation
from stormgpu.redaction.redactor import Redactor
from stormgpu.report.sweep import write
from stormgpu.spec.grid import grid
from stormgpu.spec.load import load_profile
from tests.judge.history import History
from tests.program import PATIENCE_S, PROGRAM, stormgpu, write_profile


def swept(cells, failed=()):
    """By each cell's one value, its tenants' waits."""
    sweep = Sweep(profile="p")
    for number, (value, waits) in enumerate(cells.items()):
        sweep.cells.append(SweepCell(f"cell-{number:08}", {"key": value}))
        samples = {ALL: {}} | {f"tenant {name}": {"wait p95": [wait]} for name, wait in waits.items()}
        sweep.outcomes[f"cell-{number:08}"] = Outcome(verdict="fail" if value in failed else "pass", samples=samples)
    return sweep


def unbeaten(cells, **more):
    sweep = swept(cells, **more)
    return [cell.values["key"] for cell in sweep.cells if cell.folder in sweep.unbeaten()]


def test_a_grid_keeps_each_value_as_it_was_written():
    assert grid(["a=1, 010", "b+c=[x,'y,z'],[{k: [1, 2]}, null]"]) == [
        {"a": a, "b": b, "c": c} for a in ("1", "010") for b, c in (("x", "'y,z'"), ("{k: [1, 2]}", "null"))
    ]


@pytest.mark.parametrize(
    "options",
    [
        ["a"],
        ["a="],
        ["=1"],
        ["a=[1"],
        ["a=1,,2"],
        ["a+b=1,2"],
        ["a+b=[1]"],
        ["a=1", "a=2"],
        [f"{k}=1,2,3" for k in "abcdef"],
    ],
)
def test_a_grid_that_cannot_be_read_is_bad_input(options):
    with pytest.raises(InputError):
        grid(options)


@given(st.text("a=+,[]{}'\" :#&*!\n1"))
def test_any_option_is_read_or_explained(text):
    try:
        assert grid([text])
    except InputError as error:
        assert "--vary" in str(error)


def test_a_trade_off_is_unbeaten_and_so_are_equals_but_not_a_cell_that_failed():
    cells = {"even": {"a": 50, "b": 50}, "alike": {"a": 52, "b": 52}, "for-a": {"a": 10, "b": 90}}
    cells |= {"worse": {"a": 51, "b": 70}, "broken": {"a": 1, "b": 1}}
    assert unbeaten(cells, failed=["broken"]) == ["even", "alike", "for-a"]


def test_a_cell_in_doubt_gets_no_star_and_hands_none_to_a_worse_one():
    sweep = swept({"best": {"a": 1}, "worse": {"a": 60}})
    sweep.outcomes["cell-00000000"].doubts = ["the machine was busy"]
    assert sweep.unbeaten() == set()


def test_gpus_that_are_held_on_a_dead_node_are_not_allocated(tmp_path):
    h, samples = History(tmp_path / "run", {"n0": 8}), {}
    h.ran("x", gpus=8)
    h.nodes["n0"].down(25)
    with open_database(h.save()) as db:
        measure_allocation(db, samples)
    assert samples == {ALL: {"allocation": [0.25]}}


@pytest.mark.parametrize(
    "word", ["--vary=pod.command=[hunter2],[x]", "seed+pod.image=[1,hunter2]", "--vary=load.a.pod.image=hunter2,b"]
)
def test_no_cell_keeps_another_cells_secret_in_its_command(word):
    assert "hunter2" not in Redactor().word(word)


def test_a_name_that_only_sounds_private_is_shown():
    cells = grid(["tenants.data.quota=2,8"])
    profiles = [load_profile("smoke", overrides=[f"seed={each['tenants.data.quota']}"]) for each in cells]
    assert [each.cell.values for each in trials(cells, profiles)] == cells


def test_a_cell_does_not_win_by_lacking_a_tenant():
    assert unbeaten({"both": {"a": 50, "b": 50}, "one": {"a": 10}}) == ["both", "one"]


@given(st.lists(st.fixed_dictionaries(dict.fromkeys("abc", st.floats(8, 13))), min_size=1, max_size=6))
def test_some_cell_is_always_unbeaten(cells):
    assert unbeaten({str(number): each for number, each in enumerate(cells)})


def test_a_value_is_no_formula_in_the_csv(tmp_path):
    write(tmp_path, swept({"=1+1": {"a": 10}}))
    [row] = csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines())
    assert (row["key"], row["unbeaten"], row["a wait p95"]) == ("'=1+1", "True", "10.0")


def test_a_value_that_may_be_secret_goes_by_its_number():
    cells = grid(["pod.command=[login, abc],[login, xyz]", "seed=1"])
    profiles = [load_profile("smoke", overrides=[f"{key}={value}" for key, value in each.items()]) for each in cells]
    assert [each.cell.values for each in trials(cells, profiles)] == [
        {"pod.command": f"value {number}", "seed": "1"} for number in (1, 2)
    ]


@pytest.mark.parametrize(
    ("vary", "words"), [("load.train.jobs=1,many", "load.train.jobs=many"), ("seed=1,1", "the same profile")]
)
def test_a_mistake_in_any_cell_shows_before_one_runs(tmp_path, vary, words):
    done = stormgpu("sweep", "smoke", "--vary", vary, "--out", tmp_path / "out")
    assert done.returncode == 2 and words in done.stderr and not (tmp_path / "out").exists()


@pytest.mark.lab
def test_it_resumes_after_an_interruption_and_sql_reaches_every_cell(tmp_path):
    load = [{"name": "x", "jobs": 4, "gpus": 8, "runtime": {"uniform": {"min": "20s", "max": "30s"}}}]
    out = tmp_path / "out"
    command = ["sweep", write_profile(tmp_path, load=load), "--vary", "nodes.gpu.count=1,4", "--out", out]
    with subprocess.Popen([PROGRAM, *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as child:
        assert any(line.startswith("[2/2, about ") for line in child.stderr)
        child.send_signal(signal.SIGINT)
        assert "To go on" in child.stderr.read() and child.wait(PATIENCE_S) == 130
    done = stormgpu(*command)
    assert done.returncode == 0 and "Running 1 cell" in done.stderr and "★" in done.stdout
    query = """SELECT "nodes.gpu.count" AS nodes, unbeaten, list(runtime_s ORDER BY job) AS runtimes
        FROM cells JOIN jobs USING (run) GROUP BY ALL ORDER BY nodes"""
    few, many = json.loads(stormgpu("sql", out, query, "--format", "json").stdout)
    assert few["runtimes"] == many["runtimes"] and many["unbeaten"] and (few["nodes"], many["nodes"]) == ("1", "4")
