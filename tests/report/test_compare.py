"""Telling a regression from noise."""

import random

import pytest

from stormgpu.judge.comparison import changes, compare, holm, welch
from stormgpu.judge.window import Window
from stormgpu.rundir.directory import repeat_folder
from tests.judge.history import History, check
from tests.program import stormgpu


def repeats(folder, *waits, limit=90, ended="settled"):
    """A run for each wait, in which the one job waits that long."""
    for number, wait in enumerate(waits, 1):
        h = History(repeat_folder(folder, number))
        h.repeat, h.manifest = len(waits), {"ended": ended}
        h.ran("x", 1, start=1 + wait)
        h.save(check("queue_wait", max=limit))
    return folder


def test_welch_and_holm_give_the_textbooks_values():
    assert welch([1, 2, 3], [4, 5, 6]) == pytest.approx(0.021312, abs=1e-6)
    assert (welch([1, 1, 1], [1, 1, 1]), welch([1, 1, 1], [2, 2, 2])) == (1, 0)
    assert holm({"a": 0.01, "b": 0.04, "c": 0.03}) == pytest.approx({"a": 0.03, "c": 0.06, "b": 0.06})


@pytest.mark.parametrize(
    ("after", "finding"),
    [
        ([10.1, 9.8, 10.3], "no change"),
        ([10.9, 10.8, 11.0], "no change"),
        ([11.4, 11.2, 11.3], "regression"),
        ([5, 5.1, 4.9], "improvement"),
        ([10, 40, 90], "cannot tell"),
        ([20, 20], "cannot tell"),
    ],
)
def test_a_change_must_be_both_large_and_sure(after, finding):
    [change] = changes({"wait p95": [10, 9.9, 10.1]}, {"wait p95": after}, trusted=True)
    assert change.finding == finding


def test_noise_alone_is_seldom_a_regression():
    draws, names = random.Random(1), ["wait p50", "wait p95", "longest wait", "jobs started a second"]

    def side():
        return {name: [draws.gauss(20, 3) for _ in range(3)] for name in names}

    false = sum(any(each.finding == "regression" for each in changes(side(), side(), trusted=True)) for _ in range(200))
    assert false <= 10


def test_the_command_gates_names_what_differs_and_writes_inert_markdown(tmp_path):
    before, same = repeats(tmp_path / "a", 10, 11, 10.5), repeats(tmp_path / "same", 10.4, 10.9, 10.1)
    worse = repeats(tmp_path / "@b|<i>", 20, 21, 20.5, limit=15)
    assert stormgpu("compare", before, same, "--fail-on-regression").returncode == 0
    done = stormgpu("compare", before, worse, "--fail-on-regression", "--format", "markdown")
    assert done.returncode == 1
    assert "| wait p95 | 10.5 s ± 0.5 | 20.5 s ± 0.5 | +95% | \\< 0.001 | regression |" in done.stdout
    assert "| queue\\_wait | 3 pass | 3 fail | cannot tell |" in done.stdout
    assert "| checks.0.limit | 90.0 | 15.0 |" in done.stdout and "@&#8203;b\\|\\<i\\>" in done.stdout


def test_single_or_partial_runs_cannot_tell(tmp_path):
    before, cut = repeats(tmp_path / "a", 10, 11, 10.5), repeats(tmp_path / "cut", 10, 11, 10.5, ended="interrupted")
    for sides, words in (((before / "repeat-1", before / "repeat-2"), "3 repeats"), ((before, cut), "Partial")):
        done = stormgpu("compare", *sides, "--fail-on-regression")
        assert done.returncode == 3 and words in done.stdout


@pytest.mark.parametrize(("before", "finding"), [((10, 11, 12), "regression"), ((10, 11, 20), "cannot tell")])
def test_a_check_that_now_always_fails_is_never_waved_through(tmp_path, before, finding):
    sides = repeats(tmp_path / "a", *before, limit=15), repeats(tmp_path / "b", 16, 17, 18, limit=15)
    assert [each.finding for each in compare(sides, (Window(), Window())).checks] == [finding]
