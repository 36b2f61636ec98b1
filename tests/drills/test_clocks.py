"""The shipped drills come out the same whether or not time is skipped."""

import statistics

import pytest

from tests.program import needs_volcano, run

DRILLS = """
node-loss failover partition apiserver-outage thawed-leader split-brain device-taint upgrade late-revocation
admission-outage admission-partition admission-node-loss
""".split()  # noqa: SIM905


def verdicts(result):
    """On either clock, chance decides whether some checks have a subject, and whether a thawed leader reruns a job."""
    racy = {"no_rerun"} if result["profile"] == "thawed-leader" else set()
    others = (check for check in result["checks"] if check["id"] not in racy)
    return result["verdict"], {check["id"]: check["verdict"] for check in others if check["verdict"] != "pass"}


def timings(result):
    """Of each step of each fault, how long after its injection it came."""
    return {
        (fault["id"], step): fault[step] and fault[step] - (0 if step == "injected_s" else fault["injected_s"])
        for fault in result["faults"]
        for step in ("injected_s", "confirmed_s", "healed_s", "restored_s")
    }


def typical(results):
    runs = list(map(timings, results))
    return {step: first and statistics.median(each[step] for each in runs) for step, first in runs[0].items()}


@pytest.mark.parametrize("name", [*DRILLS, pytest.param("deleted-podgroup", marks=needs_volcano)])
def test_a_drill_has_the_same_verdicts_and_timings_on_both_clocks(tmp_path, name):
    # An upgrade lasts as long as Kueue takes to stop and start, which on either clock varies by more than the limit.
    results = {clock: [] for clock in ("real", "skip")}
    for turn in range(3 if name == "upgrade" else 1):
        for clock, found in results.items():
            (folder := tmp_path / f"{clock}-{turn}").mkdir()
            outcome = run(folder, name, "--set", f"lab.clock={clock}")
            assert outcome.manifest["clock"] == clock
            found.append(outcome.verdict)
    assert all(verdicts(each) == verdicts(results["real"][0]) for found in results.values() for each in found)
    assert typical(results["skip"]) == pytest.approx(typical(results["real"]), abs=2, rel=0.05)
