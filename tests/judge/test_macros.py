"""In a WHERE, DuckDB binds an argument inside the macro, where a column of the same name would take its place."""

import pytest

from tests.judge.history import column

DEAF = "a fault kept the scheduler from hearing of the change"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("phase_s(from_s, to_s)", 35),
        ("in_time(from_s + 200, to_s + 200)", False),
        ("deaf_to('nodes', from_s, to_s)", None),
        ("deaf_to('nodes', from_s + 30, to_s)", DEAF),
        ("undisturbed_s(job, [], from_s, to_s)", 35),
        ("undisturbed_s(NULL, components, from_s, to_s)", 35),
    ],
)
def test_a_caller_may_use_the_usual_names(h, call, expected):
    h.ran("other")
    h.fault("pod-kill", "other-0", 20, 20)
    h.fault("partition", "kube-scheduler-0", 30, 50)
    row = "SELECT 'x' AS job, ['kueue'] AS components, 5 AS from_s, 40 AS to_s"
    wanted = "NULL" if expected is None else repr(expected)
    assert h.sql(f"SELECT job FROM ({row}) WHERE ({call}) IS NOT DISTINCT FROM {wanted}") == [("x",)]


def test_a_cut_off_scheduler_has_no_excuse_for_a_node_that_was_cordoned_long_before(h):
    h.fault("partition", "kube-scheduler-0", 30, 50)
    for node, at in {"n0": 5, "n1": 35}.items():
        h.nodes[node].patch(at, spec={"unschedulable": True})
        h.job(f"on-{node}", 25).pod().run(51, node)
    result = h.only("node_taints_respected")
    assert (column(result, "node"), [each.reason for each in result.excused]) == (["n0"], [DEAF])
