"""The shipped drills come out the same whether or not time is skipped."""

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


@pytest.mark.parametrize("name", [*DRILLS, pytest.param("deleted-podgroup", marks=needs_volcano)])
def test_a_drill_has_the_same_verdicts_and_timings_on_both_clocks(tmp_path, name):
    results = {}
    for clock in ("real", "skip"):
        (tmp_path / clock).mkdir()
        outcome = run(tmp_path / clock, name, "--set", f"lab.clock={clock}")
        assert outcome.manifest["clock"] == clock
        results[clock] = outcome.verdict
    assert verdicts(results["skip"]) == verdicts(results["real"])
    assert timings(results["skip"]) == pytest.approx(timings(results["real"]), abs=2, rel=0.05)
