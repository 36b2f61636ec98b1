"""Telling a regression from noise."""

import math
import random
import re

import pytest

from stormgpu.judge.comparison import compare, grouped
from stormgpu.judge.measures import ALL, MEASURES
from stormgpu.judge.settings import differences
from stormgpu.judge.significance import Contrast, beyond, holm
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


def judged(before, after, name="wait p95"):
    [group] = grouped({ALL: {name: before}}, {ALL: {name: after}}, trusted=True)
    return group.telling


def test_student_and_holm_give_the_textbooks_values():
    assert (beyond(2.132, 4), beyond(-2.920, 2), beyond(0, 9)) == pytest.approx((0.05, 0.95, 0.5), abs=1e-4)
    # Their logarithms are 1, 2, 3 and 4, 5, 6.
    sides = ([math.exp(each) - 1 for each in side] for side in ((1, 2, 3), (4, 5, 6)))
    assert Contrast(MEASURES["wait p50"], *sides, 0.25).p() == pytest.approx(0.021312, abs=1e-6)
    assert holm({"a": 0.01, "b": 0.04, "c": 0.03}) == pytest.approx({"a": 0.03, "c": 0.06, "b": 0.06})


@pytest.mark.parametrize(
    ("after", "finding"),
    [
        ([10.1, 9.8, 10.3], "no change"),
        ([10.9, 10.8, 11.0], "no change"),
        ([11.4, 11.2, 11.3], "regression"),
        ([5, 5.1, 4.9], "improvement"),
        ([9.5, 5, 7], "no worse"),
        ([10, 40, 90], "cannot tell"),
        ([10, 14.5, 19], "cannot tell"),
        ([5, 10, 15], "cannot tell"),
        ([20, 20], "cannot tell"),
    ],
)
def test_a_change_must_be_large_and_sure_and_no_change_must_be_shown(after, finding):
    assert judged([10, 9.9, 10.1], after).finding == finding


@pytest.mark.parametrize(
    ("name", "before", "after", "finding"),
    [
        ("jobs failed", [0, 0, 0], [1, 1, 1], "regression"),
        ("jobs failed", [0, 0, 0], [0, 0, 1], "cannot tell"),
        ("jobs failed", [0, 0, 0], [0, 0, 0], "no change"),
        ("wait p50", [0.02, 0.03, 0.02], [0.06, 0.1, 0.08], "no change"),
        ("preemptions", [0, 0, 0], [1, 1, 1], "regression"),
        ("preemptions", [2, 2, 2], [3, 3, 3], "regression"),
        ("goodput", [0.99, 0.991, 0.99], [0.895, 0.9, 0.897], "regression"),
        ("requests failed", [0, 0, 0], [0.04, 0.05, 0.04], "regression"),
        ("goodput", [0.9, 0.91, 0.9], [0, 0, 0], "regression"),
    ],
)
def test_counts_trivial_times_and_figures_that_should_be_high(name, before, after, finding):
    assert judged(before, after, name).finding == finding


def test_noise_alone_is_seldom_a_regression_and_a_slowdown_of_45_percent_hardly_ever_passes():
    draws, names = random.Random(1), ["wait p50", "wait p95", "longest wait", "mean wait"]

    def found(factor):
        sides = [
            {ALL: {name: [scale * draws.gauss(20, 3) for _ in range(3)] for name in names}} for scale in (1, factor)
        ]
        return grouped(*sides, trusted=True)[0].finding

    assert sum(found(1) == "regression" for _ in range(200)) <= 10
    assert {found(1.45) for _ in range(100)} == {"regression", "cannot tell"}


def test_the_repeats_that_it_asks_for_do_tell():
    before, after = [10, 12, 8], [8.2, 10.1, 12.2]
    times = -(-judged(before, after).repeats.to_clear // 3)
    assert 1 < times < 10 and judged(before * times, after * times).finding == "no change"


def tenants(folder, small_s, tenant="small"):
    for number in (1, 2, 3):
        h = History(repeat_folder(folder, number))
        h.repeat = 3
        for job in range(30):
            h.ran(f"b{job}", 1, start=1 + job + number / 10, until=2 + job + number / 10, tenant="big", load="b")
        h.ran("s", 1, start=1 + small_s + number / 10, until=50, tenant=tenant, load="s")
        h.save()
    return folder


def test_one_tenants_loss_fails_the_gate_though_the_whole_is_unchanged(tmp_path):
    before, after = tenants(tmp_path / "a", 2), tenants(tmp_path / "b", 10)
    done = stormgpu("compare", before, after, "--fail-on-regression")
    assert done.returncode == 1 and done.stdout.endswith("REGRESSION for tenant small (load s)\n")
    assert re.search("all jobs .* no change", done.stdout)
    assert stormgpu("compare", after, before, "--fail-on-regression").returncode == 0
    renamed = stormgpu("compare", before, tenants(tmp_path / "c", 2, "other"), "--fail-on-regression")
    assert renamed.returncode == 3 and "B has no figures for tenant small" in renamed.stdout


def test_a_wider_tolerance_lets_a_small_sure_change_pass():
    sides = ({ALL: {"wait p95": each}} for each in ([10, 9.9, 10.1], [11.4, 11.2, 11.3]))
    assert grouped(*sides, trusted=True, tolerance=0.5)[0].finding == "no change"


def test_settings_go_by_name_and_another_scheduler_is_one_line():
    before = {"scheduler": "kube", "load.a.jobs": "1", "components.etcd.version": "3"}
    after = before | {"scheduler": "kueue", "components.kueue.version": "v1", "components.kueue.config.qps": "9"}
    assert list(differences(before, after)) == ["scheduler", "components.kueue.version"]


def test_the_command_gates_names_what_differs_and_writes_inert_markdown(tmp_path):
    before, same = repeats(tmp_path / "a", 10, 11, 10.5), repeats(tmp_path / "same", 10.4, 10.9, 10.1)
    worse = repeats(tmp_path / "@b|<i>", 20, 21, 20.5, limit=15)
    assert stormgpu("compare", before, same, "--fail-on-regression").returncode == 0
    done = stormgpu("compare", before, worse, "--fail-on-regression", "--format", "markdown")
    assert done.returncode == 1
    assert (
        "| wait p95 | 10.5 s ± 0.5 | 20.5 s ± 0.5 | +95% | \\< 0.001 | regression |" in done.stdout
        and done.stdout.index("What differs") < done.stdout.index("Who wins")
    )
    assert "| queue\\_wait | 3 pass | 3 fail | cannot tell |" in done.stdout
    assert "| checks.queue\\_wait.limit | 90.0 | 15.0 |" in done.stdout and "@&#8203;b\\|\\<i\\>" in done.stdout


def test_single_or_partial_runs_cannot_tell(tmp_path):
    before, cut = repeats(tmp_path / "a", 10, 11, 10.5), repeats(tmp_path / "cut", 10, 11, 10.5, ended="interrupted")
    for sides, words in (
        ((before / "repeat-1", before / "repeat-2"), "3 repeats"),
        ((before, cut), "Partial"),
    ):
        done = stormgpu("compare", *sides, "--fail-on-regression")
        assert done.returncode == 3 and words in done.stdout


@pytest.mark.parametrize(("before", "finding"), [((10, 11, 12), "regression"), ((10, 11, 20), "cannot tell")])
def test_a_check_that_now_always_fails_is_never_waved_through(tmp_path, before, finding):
    sides = repeats(tmp_path / "a", *before, limit=15), repeats(tmp_path / "b", 16, 17, 18, limit=15)
    assert [each.finding for each in compare(sides, (Window(), Window())).checks] == [finding]
