"""Which requests of probes count, and for what."""

from tests.judge.history import column
from tests.judge.serving import probed


def test_requests_are_selected_by_probe_and_by_when_they_were_due(h):
    probed(h, (9, 2, "error"), (10, 1, "ok"), (19, 2, "ok"), (20, 1, "error"))
    probed(h, (15, 1, "error"), name="other")
    result = h.only("probe_errors", max=0, probe="api", **{"from": 10, "to": 20})
    assert (result.verdict, result.examined) == ("pass", 2)


def test_a_slow_answer_is_named_only_if_the_statistic_is_over_its_limit(h):
    probed(h, (1, 1, "ok"), (2, 5, "ok"))
    assert [column(h.only("probe_latency", mean=limit), "due_s") for limit in (3, 2)] == [[], [2]]


def test_a_run_that_was_killed_before_its_cluster_changed_keeps_its_requests(h):
    h.manifest |= {"ended": None, "end_s": None}
    h.rows["probes"].append(("api", 1, 1, 3, 0, 200, "ok", ""))
    assert h.sql("SELECT latency_s, phase FROM probes") == [(2, None)]
