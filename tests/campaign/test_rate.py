import json

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.campaign.rate import Dial, RateSearch, RateTrial, search, shortfall
from stormgpu.plan.build import make_plan
from stormgpu.spec.load import load_profile
from tests.judge.history import History
from tests.program import stormgpu, write_profile

STEADY = {"name": "steady", "jobs": 40, "arrival": {"constant": "10/s"}}
LIMIT = [{"queue_wait": {"max": "5s"}}]


def searched(verdict_at, first=10, bounds=(1, 640), precision=0.1):
    async def attempt(rate):
        return RateTrial(rate=rate, verdict=verdict_at(rate), reason="", run="")

    trio.run(search, found := RateSearch(), attempt, first, bounds, precision)
    return found


@settings(derandomize=True, deadline=None)
@given(st.floats(1, 639), st.floats(0.1, 1000), st.floats(0.01, 1))
def test_the_limit_is_bracketed_to_the_precision_in_few_runs(limit, first, precision):
    found = searched(lambda rate: "pass" if rate <= limit else "fail", first, precision=precision)
    assert found.ended == "found" and found.passes_at <= limit < found.fails_at <= found.passes_at * (1 + precision)
    assert len({trial.rate for trial in found.trials}) == len(found.trials) <= 18


@pytest.mark.parametrize(
    ("verdict_at", "expected"),
    [
        (lambda rate: "pass", ("ceiling", 640, None)),
        (lambda rate: "fail", ("floor", None, 1)),
        (lambda rate: "inconclusive", ("inconclusive", None, None)),
        (lambda rate: "pass" if rate <= 20 else "inconclusive", ("inconclusive", 20, None)),
        (lambda rate: "pass" if rate <= 20 else "inconclusive" if rate < 40 else "fail", ("inconclusive", 20, 40)),
    ],
)
def test_only_a_pass_next_to_a_failure_is_a_limit(verdict_at, expected):
    found = searched(verdict_at)
    assert (found.ended, found.passes_at, found.fails_at) == expected


def test_a_load_lasts_as_long_at_any_rate_and_the_others_stay(tmp_path):
    loads = [STEADY, {**STEADY, "name": "fixed"}, {"name": "burst", "jobs": 3}]
    profile = load_profile(str(write_profile(tmp_path, load=loads, checks=LIMIT)))
    demand = make_plan(Dial(profile, ["steady"]).at(100)).survey.loads
    assert {name: each.jobs for name, each in demand.items()} == {"steady": 400, "fixed": 40, "burst": 3}
    assert demand["steady"].last_s == 3.99 and Dial(profile, []).rate == 20


@pytest.mark.parametrize(
    ("profile", "arguments", "said"),
    [
        ({"load": [STEADY]}, [], "no threshold to meet"),
        ({"load": [STEADY], "checks": [{"throughput": {"min": "5/s"}}]}, [], "the rate is too low"),
        ({"load": [{"name": "a", "jobs": 2}], "checks": LIMIT}, [], "no rate to vary"),
        ({"load": [STEADY], "checks": LIMIT}, ["--load", "stedy"], "steady"),
        ({"load": [STEADY], "checks": LIMIT}, ["--min", "9/s", "--max", "2/s"], "--min is above --max"),
        ({"load": [STEADY], "checks": LIMIT}, ["--precision", "0%"], "at least 1%"),
    ],
)
def test_a_search_that_can_find_nothing_is_refused(tmp_path, profile, arguments, said):
    done = stormgpu("rate", write_profile(tmp_path, **profile), *arguments, cwd=tmp_path)
    assert done.returncode == 2 and said in done.stderr and not (tmp_path / "runs").exists()


@pytest.mark.parametrize(("sent", "reached"), [(54, True), (56, False)])
def test_a_rate_that_was_not_sent_has_not_passed(tmp_path, sent, reached):
    h = History(tmp_path)
    h.job("a", 50, sent=False).request(sent)
    assert (shortfall(h.save()) is None) == reached


@pytest.mark.lab
def test_the_rate_at_which_a_node_overflows_is_found(tmp_path):
    """Its 4 GPUs are taken for good: by 4 pods in the second at 4/s, and by the first 4 of 8 at 8/s."""
    load = {"name": "a", "jobs": 4, "kind": "Pod", "arrival": {"constant": "4/s"}, "runtime": "forever"}
    checks = [{"outcome": {"min": "100%", "state": "running"}}]
    profile = write_profile(tmp_path, nodes={"count": 1, "gpus": 4}, settle="2s", load=[load], checks=checks)
    done = stormgpu("rate", profile, "--precision", "100%", "--out", tmp_path / "out")
    assert done.returncode == 0 and "Passes at 4 jobs a second, and fails at 8 jobs a second" in done.stdout, done
    trials = json.loads((tmp_path / "out" / "rate.json").read_text())["trials"]
    assert [stormgpu("check", trial["run"]).returncode for trial in trials] == [0, 1]
