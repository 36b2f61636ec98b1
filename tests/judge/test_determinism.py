"""The scores that compare repeats."""

import functools

import pytest

from stormgpu.judge import determinism
from stormgpu.judge.database import open_database
from stormgpu.judge.result import Result
from stormgpu.spec.profile import Profile
from tests.judge.history import History, check, column, judged


def placed(*steps):
    """A story in which jobs start a second apart: "x n0" runs on n0, and "x" alone finds no room."""

    def tell(h):
        for at, step in enumerate(steps, 1):
            name, _, node = step.partition(" ")
            if node:
                h.ran(name, 0, start=at, node=node, kind="Pod", lockstep=True)
            else:
                h.waiting(name, kind="Pod", lockstep=True)

    return tell


def preempting(victim):
    def tell(h):
        pods = {name: h.job(name, kind="Pod", lockstep=True).pod().run(at) for at, name in enumerate("xy", 1)}
        pods[victim].preempt(5)
        h.ran("urgent", 4, start=6, kind="Pod", lockstep=True)

    return tell


def starting(lockstep, **starts):
    def tell(h):
        for name, at in starts.items():
            h.ran(name, 0, start=at, lockstep=lockstep)

    return tell


BASE = placed("w n0", "x n0", "y n1", "z n1")
MIRRORED = placed("w n1", "x n1", "y n0", "z n0")
REORDERED = placed("w n0", "y n1", "z n1", "x n0")
SHORT = placed("w n0", "x n0", "y n1", "z")
# Mirrored, until z joins the first node where it had joined the second.
REPACKED = placed("w n1", "x n1", "y n0", "z n1")
EMPTY = placed()


@pytest.fixture(scope="module")
def scores(tmp_path_factory):
    """Compares stories, by score. Each is written and read only once, and none has a broken premise."""

    @functools.cache
    def decisions(story):
        h = History(tmp_path_factory.mktemp("story") / "run", nodes={"n0": 8, "n1": 8, "small": 4})
        story(h)
        result = Result(verdict="pass", checks=[], run="", profile="", scheduler="", seed=0, ended="", duration_s=0)
        with open_database(h.save()) as db:
            return determinism.history(db, result)

    def compare(*stories, named=False, **limits):
        checks = [check("determinism")] * named + [check("determinism", **{stat: limits[stat]}) for stat in limits]
        histories = [decisions(story)._replace(name=f"repeat-{n}") for n, story in enumerate(stories, 1)]
        return {each.stat: each for each in determinism.compare(histories, Profile(name="story", checks=checks))}

    return compare


def measured(results):
    return {stat: each.measured for stat, each in results.items()}


def failed(results):
    return {stat for stat, each in results.items() if each.verdict != "pass"}


class TestScores:
    def test_equal_runs_score_in_full_and_only_outcomes_have_a_limit(self, scores):
        results = scores(BASE, BASE)
        assert {stat: (each.verdict, each.measured, each.limit, each.examined) for stat, each in results.items()} == {
            "ran": ("pass", 1, 1, 4),
            "order": ("pass", 1, 1, 4),
            "placement": ("pass", 1, None, 4),
            "shape": ("pass", 1, None, 4),
        }

    def test_a_job_that_ran_only_once_fails(self, scores):
        results = scores(BASE, SHORT)
        assert (failed(results), results["ran"].measured, results["order"].measured) == ({"ran"}, 0.75, 1)
        assert column(results["ran"], "run", "decision", "job") == [("repeat-1", 4, "z"), ("repeat-2", 4, None)]

    def test_one_late_job_costs_one_place_in_the_order(self, scores):
        results = scores(BASE, REORDERED)
        assert (failed(results), results["order"].measured) == ({"order"}, 0.75)
        assert results["order"].reason == "the runs decided differently: repeat-1 and repeat-2 part at decision 2"
        assert column(results["order"], "job") == ["x", "y"]

    def test_another_victim_fails(self, scores):
        first = preempting("x")
        assert measured(scores(first, first))["preempted"] == 1
        results = scores(first, preempting("y"))
        assert (failed(results), results["preempted"].measured) == ({"preempted"}, 0)
        assert column(results["preempted"], "action", "job") == [("preempted", "x"), ("preempted", "y")]

    @pytest.mark.parametrize(("limit", "verdict"), [(0.75, "pass"), (0.76, "fail"), (0, "pass")])
    def test_a_limit_replaces_the_default(self, scores, limit, verdict):
        assert scores(BASE, REORDERED, order=limit)["order"].verdict == verdict

    def test_the_worst_repeat_is_shown(self, scores):
        result = scores(BASE, BASE, REORDERED, BASE)["order"]
        assert (result.verdict, result.measured, column(result, "run")) == ("fail", 0.75, ["repeat-1", "repeat-3"])

    def test_what_lockstep_sets_off_at_once_has_no_order(self, scores):
        first = starting(True, x=1, y=1.09)
        assert failed(scores(first, starting(True, y=1, x=1.09))) == set()
        assert failed(scores(first, starting(True, y=1, x=1.11))) == {"order"}

    def test_without_lockstep_outcomes_are_demanded_only_if_asked(self, scores):
        stories = starting(False, x=1, y=2), starting(False, y=1, x=2)
        result = scores(*stories)["order"]
        assert (result.verdict, result.measured, result.limit) == ("pass", 0.5, None)
        assert failed(scores(*stories, named=True)) == {"order"}

    def test_with_no_decisions_nothing_passes(self, scores):
        results = scores(EMPTY, EMPTY, named=True, placement=1)
        assert {stat: (each.verdict, each.examined) for stat, each in results.items()} == {
            "ran": ("inconclusive", 0),
            "placement": ("inconclusive", 0),
        }

    def test_an_empty_run_differs_from_a_full_one(self, scores):
        result = scores(BASE, EMPTY)["ran"]
        assert (result.verdict, result.measured) == ("fail", 0)


class TestTies:
    def test_other_nodes_are_reported_and_fail_only_a_given_limit(self, scores):
        results = scores(BASE, MIRRORED, named=True)
        assert (failed(results), measured(results)) == (set(), {"ran": 1, "order": 1, "placement": 0, "shape": 1})
        assert "breaks ties" in results["placement"].reason
        assert failed(scores(BASE, MIRRORED, placement=1, shape=1)) == {"placement"}

    def test_a_shape_failure_shows_the_first_difference_in_shape(self, scores):
        results = scores(BASE, REPACKED, placement=1, shape=1)
        assert (results["shape"].verdict, results["shape"].measured) == ("fail", 0.75)
        assert column(results["shape"], "decision", "job") == [(4, "z"), (4, "z")]
        assert column(results["placement"], "decision", "job", "node") == [(1, "w", "n0"), (1, "w", "n1")]

    def test_only_identical_nodes_are_renamed(self, scores):
        result = scores(BASE, placed("w n0", "x n0", "y small", "z small"))["shape"]
        assert (result.measured, column(result, "node")) == (0.5, ["n1", "small"])

    def test_a_binding_to_a_node_that_was_never_seen_is_still_a_decision(self, scores):
        results = scores(BASE, placed("w n0", "x n0", "y n1", "z unseen"))
        assert (results["ran"].measured, results["placement"].measured) == (1, 0.75)

    def test_an_outcome_that_follows_a_tie_fails_only_a_given_limit(self, scores):
        spread = placed("w n0", "x n0", "y n0", "z")
        result = scores(BASE, spread)["ran"]
        assert (result.verdict, result.measured, result.limit) == ("pass", 0.75, None)
        assert "after a tie" in result.reason
        assert failed(scores(BASE, spread, ran=1)) == {"ran"}

    def test_a_tie_that_left_the_nodes_equally_full_excuses_nothing(self, scores):
        assert failed(scores(BASE, placed("w n0", "x n1", "y n1", "z"))) == {"ran"}

    def test_an_earlier_difference_in_order_does_not_hide_the_one_in_shape(self, scores):
        assert column(scores(BASE, placed("x n1", "w n1", "y n0", "z n1"), shape=1)["shape"], "job") == ["z", "z"]

    def test_a_limit_of_zero_is_kept(self, scores):
        result = scores(BASE, REORDERED, order=0)["order"]
        assert (result.limit, "tie" in result.reason) == (0, False)

    def test_a_tie_that_only_swapped_names_excuses_nothing(self, scores):
        assert failed(scores(BASE, placed("w n1", "x n1", "y n0", "z"))) == {"ran"}


def repeats(folder, *stories, planned=None):
    for number, story in enumerate(stories, 1):
        h = History(folder / f"repeat-{number}")
        h.repeat = planned or len(stories)
        story(h)
        h.save(check("determinism"))
    return judged(folder)


def with_gap(story, kind):
    def tell(h):
        story(h)
        h.gap(kind, 50, 60)

    return tell


class TestFolders:
    def test_equal_repeats_pass(self, tmp_path):
        results = repeats(tmp_path, BASE, BASE)
        assert (results.verdict, results.result.repeats) == ("pass", ["repeat-1", "repeat-2"])
        assert results.of("determinism") == [("pass", 1)] * 4

    def test_a_missing_repeat_is_inconclusive(self, tmp_path):
        results = repeats(tmp_path, BASE, planned=2)
        assert results.not_passed() == {"repeats_complete": "inconclusive", "determinism": "inconclusive"}
        assert (results.verdict, results["repeats_complete"].reason) == ("inconclusive", "only 1 of 2 repeats were run")

    def test_a_single_run_cannot_show_determinism(self, h):
        BASE(h)
        results = h.judge(check("determinism"))
        assert (results.verdict, results.not_passed()) == ("inconclusive", {"determinism": "inconclusive"})

    def test_a_gap_in_pods_makes_agreement_and_difference_inconclusive(self, tmp_path):
        results = repeats(tmp_path, BASE, with_gap(REORDERED, "Pod"))
        assert results.of("determinism") == [("inconclusive", share) for share in (1, 0.75, 1, 1)]
        assert results["determinism"].reason == "repeat-2: capture_complete did not pass"
        assert results.verdict == "inconclusive"

    def test_a_gap_in_another_kind_excuses_no_difference(self, tmp_path):
        results = repeats(tmp_path, BASE, with_gap(REORDERED, "Lease"))
        assert results.not_passed() == {"capture_complete": "inconclusive", "determinism-2": "fail"}
        assert results["capture_complete"].reason.startswith("repeat-2: ")
        assert results.verdict == "fail"
