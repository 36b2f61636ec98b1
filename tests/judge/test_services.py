"""The views and checks of services and probes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from stormgpu.spec.serving import Service, Step
from tests.judge.history import History, check, column
from tests.judge.serving import Served, probed


def test_replicas_are_running_starting_or_pending(h):
    chat = Served(h, (10, 50)).want(11, 5).add(12, 2, ready=False)
    chat.pods[2].ready(15)
    chat.pods[3].patch(20, status={"containerStatuses": [{"restartCount": 3}]})
    chat.pods[0].delete(30).gone(31)
    assert h.sql("SELECT from_s, needed, wanted, running, starting, pending, restarts FROM replicas") == [
        (0, 2, 0, 0, 0, 0, 0),
        (0.5, 2, 2, 0, 0, 2, 0),
        (1, 2, 2, 2, 0, 0, 0),
        (10, 5, 2, 2, 0, 0, 0),
        (11, 5, 5, 2, 0, 3, 0),
        (12, 5, 5, 2, 2, 1, 0),
        (15, 5, 5, 3, 1, 1, 0),
        (20, 5, 5, 3, 1, 1, 3),
        (30, 5, 5, 2, 1, 2, 3),
    ]


def test_a_run_of_services_alone_can_pass_and_its_replicas_are_no_jobs(h):
    Served(h)
    judged = h.judge(check("replicas", wanted=2, running=2, pending=0))
    assert (judged.verdict, judged.result.jobs) == ("pass", {})
    assert judged.result.tables["Services at the end"][0]["running"] == 2


def test_nothing_is_earned_if_the_demand_was_never_read(h):
    Served(h, read=False)
    judged = h.judge(check("replicas", wanted=2), check("replicas", wanted=3))
    assert column(judged["services_delivered"], "problem") == ["the last step of its demand was never read"]
    assert [verdict for verdict, _ in judged.of("replicas")] == ["inconclusive"] * 2


def test_a_service_that_never_came_is_not_delivered(h):
    h.profile["services"] = [Service(name="chat")]
    judged = h.judge(
        check("replicas", wanted=2),
        check("replicas_running", min=1),
        check("replicas_pending", max=0),
        check("time_to_scale", max=1),
    )
    assert column(judged["services_delivered"], "problem") == ["its Deployment was never seen"]
    assert {each.verdict for each in judged.values() if each.name.startswith(("replicas", "time"))} == {"inconclusive"}


def test_the_end_of_a_run_that_was_stopped_shows_nothing(h):
    Served(h, (98, 50))
    h.manifest["ended"] = "interrupted"
    assert h.judge(check("replicas", running=5))["replicas"].verdict == "inconclusive"


def test_counts_of_replicas(h):
    Served(h, (10, 50)).want(11, 5).add(12.9, 1).add(40, 1)
    judged = h.judge(
        check("replicas", wanted=5, running=4, pending=1),
        check("replicas", running=5),
        check("replicas", wanted=2, **{"from": 1, "to": 11}),
        check("replicas", wanted=2, **{"from": 1, "to": 11.1}),
        check("replicas"),
        check("replicas_running", min=2, **{"from": 1}),
        check("replicas_running", min=2, **{"from": 0.9}),
        check("replicas_pending", max=2),
        check("replicas_pending", max=2, within=1),
        check("replicas_pending", max=1, **{"from": 40}),
    )
    assert [verdict for verdict, _ in judged.of("replicas")] == ["pass", "fail", "pass", "fail", "inconclusive"]
    assert judged.of("replicas_running") == [("pass", 2), ("fail", 0)]
    assert judged.of("replicas_pending") == [("pass", 2), ("fail", 3), ("pass", 1)]


def test_replicas_that_each_wait_briefly_are_not_one_that_waits_long(h):
    chat = Served(h)
    for step in range(5):
        chat.want(10 + step, 3 + step).add(11.5 + step, 1)
    judged = h.judge(check("replicas_pending", max=0), check("replicas_pending", max=0, within=1.4))
    assert judged.of("replicas_pending") == [("pass", 0), ("fail", 1)]


def test_a_pending_replica_counts_only_within_the_time_selected(h):
    Served(h).want(9.5, 3).add(21, 1)
    h.fault("partition", "kube-scheduler-0", 10, 11)
    h.fault("partition", "kube-scheduler-0", 11, 20)
    times = [
        {"phase": "before"},
        {"phase": "after"},
        {"from": 19.5},
        {"from": 18.5},
        {"phase": "during", "within": 9.5},
    ]
    judged = h.judge(*(check("replicas_pending", max=0, **each) for each in times))
    assert [verdict for verdict, _ in judged.of("replicas_pending")] == ["pass", "pass", "pass", "fail", "fail"]


def test_a_service_that_begins_with_too_many_scales_down(h):
    chat = Served(h)
    h.profile["services"] = [replace(h.profile["services"][0], demand=[Step(0, 10)])]
    chat.want(20, 1).pods[0].delete(20).gone(21)
    assert h.sql("SELECT direction, seconds FROM scalings") == [("down", 20)]


@pytest.mark.parametrize(("for_s", "verdict"), [(100, "pass"), (110, "inconclusive")])
def test_a_timeout_that_cuts_a_probe_short_leaves_it_untested(h, for_s, verdict):
    probed(h, (1, 0.2, "ok"), for_s=for_s)
    h.manifest["ended"] = "timeout"
    assert h.judge(check("probe_errors", max=0))["probe_errors"].verdict == verdict


def test_time_to_scale_counts_from_the_step_until_the_replicas_run(h):
    chat = Served(h, (10, 40), (30, 42), (50, 20)).want(11, 4).add(14, 2).want(58, 2)
    for pod in chat.pods[2:]:
        pod.delete(59).gone(60)
    judged = h.judge(
        check("time_to_scale", max=4, direction="up"),
        check("time_to_scale", max=3.9, direction="up"),
        check("time_to_scale", max=9, direction="down"),
    )
    assert judged.of("time_to_scale") == [("pass", 4), ("fail", 4), ("pass", 9)]
    # The step at 30 is within the tolerance.
    assert judged["time_to_scale"].examined == 2


def test_an_autoscaler_that_does_nothing_never_passes(h):
    Served(h, (90, 80))
    judged = h.judge(check("time_to_scale", max=5), check("time_to_scale", max=60))
    assert judged.of("time_to_scale") == [("fail", 10), ("inconclusive", 10)]


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(2, 50), st.integers(1, 40), st.booleans()), max_size=12))
def test_running_replicas_are_those_that_a_count_finds(tmp_path_factory, lives):
    chat = Served(History(tmp_path_factory.mktemp("story") / "run"))
    for born, lasts, ready in lives:
        chat.add(born, 1, ready).pods[-1].gone(born + lasts)
    for at, running, starting in chat.h.sql("SELECT from_s, running, starting FROM replicas WHERE from_s >= 1"):
        alive = [ready for born, lasts, ready in lives if born <= at < born + lasts]
        assert (running, starting) == (2 + sum(alive), alive.count(False))


def test_probes_are_judged_by_phase_from_when_they_were_due(h):
    probed(h, (1, 0.25, "ok"), (2, 0.25, "ok"), (11, 3, "timeout"), (12, 0.5, "ok"), (30, 0.25, "ok"))
    h.fault("partition", "kube-scheduler-0", 10, 20)
    judged = h.judge(
        check("probe_latency", max=0.25, phase="before"),
        check("probe_latency", max=0.24, phase="after"),
        check("probe_latency", max=1, phase="during"),
        check("probe_errors", max=0, phase="after"),
        check("probe_errors", max=0.5, phase="during"),
        check("probe_errors", max=0.49, phase="during"),
    )
    assert judged.of("probe_latency") == [("pass", 0.25), ("fail", 0.25), ("fail", 3)]
    assert judged.of("probe_errors") == [("pass", 0), ("pass", 0.5), ("fail", 0.5)]
    assert [row["phase"] for row in judged.result.tables["Probes"]] == ["before", "during", "after"]


@pytest.mark.parametrize("answers", [[], [(1, 0.2, "unfinished")]])
def test_probes_without_an_answer_earn_nothing(h, answers):
    probed(h, *answers)
    judged = h.judge(check("probe_latency", max=1), check("probe_errors", max=0))
    assert [judged[name].verdict for name in ("probe_latency", "probe_errors")] == ["inconclusive"] * 2
    assert (judged["services_delivered"].verdict == "pass") == bool(answers)


def test_quick_errors_do_not_meet_a_limit_on_latency(h):
    probed(h, (1, 0.2, "status"), (2, 0.2, "content"), (3, 0.2, "ok"))
    assert h.judge(check("probe_latency", p50=1))["probe_latency"].verdict == "inconclusive"


def test_our_own_stall_is_not_the_endpoints(h):
    probed(h, (1, 5, "timeout"))
    h.rows["gaps"].append(("Probe", 1, 6, "stormgpu itself was stalled", False, None))
    assert h.judge(check("probe_errors", max=0))["probe_errors"].verdict == "inconclusive"


def test_a_wait_for_our_own_connections_is_not_the_endpoints(h):
    probed(h, (1, 5, "ok"), held_s=3)
    judged = h.judge(*(check("probe_latency", max=limit) for limit in (5, 2, 1.9)))
    assert judged.of("probe_latency") == [("pass", 5), ("inconclusive", 2), ("fail", 2)]


def test_a_request_that_never_got_a_connection_is_no_error_of_the_endpoints(h):
    probed(h, (1, 8, "timeout"), held_s=3)
    h.rows["probes"].append(("api", 2, None, 7, 5, None, "timeout", ""))
    judged = h.judge(check("probe_errors", max=0.49), check("probe_errors", max=0.5))
    assert [verdict for verdict, _ in judged.of("probe_errors")] == ["fail", "inconclusive"]
