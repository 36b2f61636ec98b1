"""Whom KAI may evict, and whom it must."""

import pytest

from tests.judge.history import column, outcome
from tests.judge.victims import findings


def contest(kai, action, victim=None, preemptor=None, **how):
    loser = kai.ran("victim", gpus=8, **victim or {})
    winner = kai.ran("winner", 10, start=13, gpus=8, **preemptor or {})
    loser.evict(12, action, winner, **how)
    return findings(kai.only("preemption_justified")).get("victim")


@pytest.mark.parametrize(
    ("victim", "preemptor", "problem"),
    [
        ({"priority": "low"}, {"priority": "high"}, None),
        ({"priority": "low"}, {"priority": "low"}, "its priority was not lower"),
        ({"priority": "low"}, {"priority": "high", "tenant": "b"}, "it was in another queue"),
        ({"priority": "low", "preemptibility": "non-preemptible"}, {"priority": "high"}, "it could not be preempted"),
    ],
)
def test_preempt_goes_down_within_a_queue(kai, victim, preemptor, problem):
    assert contest(kai, "preempt", victim, preemptor) == problem


@pytest.mark.parametrize(
    ("quota", "moved", "problem"), [(7, False, None), (8, False, "its queue was not borrowing"), (8, True, None)]
)
def test_reclaim_spares_a_queue_within_its_quota_unless_it_only_moves_the_pod(kai, quota, moved, problem):
    kai.queue("a", quota)
    assert contest(kai, "reclaim", None, {"tenant": "b"}, moved=moved) == problem


@pytest.mark.parametrize(("priority", "problem"), [("high", None), ("build", "it could not be preempted")])
def test_consolidation_may_move_any_pod_that_can_be_preempted(kai, priority, problem):
    kai.queue("a", 8)
    assert contest(kai, "consolidation", {"priority": priority}, {"priority": "low", "tenant": "b"}) == problem


def test_a_move_for_nothing_is_wrong(kai):
    kai.ran("victim", gpus=8).evict(12, "consolidation", kai.waiting("winner", 10, gpus=8))
    assert findings(kai.only("preemption_justified")) == {"victim": "its preemptor never got the GPUs"}


@pytest.mark.parametrize(("told", "marked", "count"), [(True, False, 1), (False, True, 1), (False, False, 0)])
def test_an_event_or_a_mark_tells_of_a_preemption_and_a_gang_is_one(kai, told, marked, count):
    kai.ran("gang", pods=3).evict(12, "preempt", kai.waiting("winner", 10), told=told, marked=marked)
    kai.ran("bystander").pods[0].delete(12).gone(12)
    found = kai.sql("SELECT count(*) FROM preemptions", "SELECT count(*) FROM pods WHERE preempted")
    assert found == [[(count,)], [(3 * count,)]]


def test_ending_a_broken_gang_is_no_preemption(kai):
    kai.ran("gang", pods=2, priority="build").evict(12, "stalegangeviction")
    assert kai.sql("FROM preemptions", "SELECT DISTINCT reason FROM evictions") == [[], [("stalegangeviction",)]]


@pytest.mark.parametrize(("mended", "expected"), [(79, "kept"), (82, "fail")])
def test_a_gang_that_loses_a_pod_has_the_staleness_period(kai, mended, expected):
    gang = kai.ran("gang", pods=2)
    gang.pods[0].exit(10, 1)
    gang.pod(20).run(mended)
    assert outcome(kai.only("gang_all_or_nothing")) == expected


def test_a_gang_that_was_never_whole_has_not(kai):
    gang = kai.job("gang", pods=2)
    gang.pod().run(10)
    gang.pod().run(30)
    assert column(kai.only("gang_all_or_nothing"), "problem") == ["partly bound for too long"]


def entitled(kai):
    return dict(kai.sql("SELECT job, preempt_doubt FROM waiting_jobs WHERE preempt_s IS NOT NULL"))


@pytest.mark.parametrize(
    ("actions", "expected"),
    [("allocate, reclaim, preempt", {"higher", "owed"}), ("allocate, preempt", {"higher"}), ("reclaim", {"owed"})],
)
def test_who_has_the_right_to_evict(kai, actions, expected):
    kai.configure(actions)
    kai.queue("b", 8)
    kai.queue("c", 7)
    kai.queue("safe", 8)
    kai.queue("division", tenant=False)
    kai.queue("far", 8, parent="division")
    kai.ran("low", gpus=8, priority="low")
    kai.ran("kept", gpus=8, node="n1", tenant="safe", preemptibility="non-preemptible")
    kai.waiting("higher", 10, gpus=8, priority="high")
    kai.waiting("equal", 10, gpus=8, priority="low")
    kai.waiting("confined", 10, gpus=8, priority="build")
    kai.waiting("owed", 10, gpus=8, tenant="b")
    kai.waiting("not-owed", 10, gpus=8, tenant="c")
    kai.waiting("beside-kept", 10, gpus=8, tenant="safe", priority="high")
    kai.waiting("elsewhere", 10, gpus=8, tenant="far")
    assert entitled(kai) == dict.fromkeys(expected)


@pytest.mark.parametrize(("gpus", "expected"), [(2, {"high": None}), (3, {})])
def test_a_job_may_preempt_for_room_in_its_queue_if_the_victims_hold_enough(kai, gpus, expected):
    kai.queue("a", 4, 4)
    kai.ran("low", gpus=2, priority="low")
    kai.ran("peer", gpus=2, priority="high")
    kai.waiting("high", 10, gpus=gpus, priority="high")
    assert entitled(kai) == expected


@pytest.mark.parametrize(("quota", "expected"), [(14, {"owed": None}), (15, {})])
def test_it_may_reclaim_if_the_lender_is_above_its_quota_before_the_last_victim(kai, quota, expected):
    kai.queue("a", quota)
    kai.queue("b", 2)
    for number in range(16):
        kai.ran(f"small{number}", node=f"n{number % 2}")
    kai.waiting("owed", 10, gpus=2, tenant="b")
    assert entitled(kai) == expected


def test_a_minimum_runtime_leaves_it_in_doubt(kai):
    kai.queue("a", 4, 4).patch(0, spec={"preemptMinRuntime": "1h"})
    kai.ran("low", gpus=4, priority="low")
    kai.waiting("high", 10, gpus=4, priority="high")
    assert outcome(kai.only("preemption_timely")) == "inconclusive"


def lender(kai, quota, *sizes, **plan):
    kai.queue("a", quota)
    for number, gpus in enumerate(sizes):
        kai.ran(f"lent{number}", gpus=gpus, node=f"n{number % 2}", **plan)


@pytest.mark.parametrize(("quota", "expected"), [(0, "fail"), (12, "fail"), (15, "fail"), (16, None)])
def test_one_large_victim_is_due_however_little_its_queue_has_borrowed(kai, quota, expected):
    lender(kai, quota, 4, 4, 4, 4)
    kai.queue("b", 4)
    kai.waiting("owed", 10, gpus=4, tenant="b")
    assert entitled(kai) == ({"owed": None} if expected else {})
    assert not expected or outcome(kai.only("preemption_timely")) == expected


@pytest.mark.parametrize(("quota", "expected"), [(12, {"owed": None}), (13, {})])
def test_room_for_cpu_may_take_more_victims_than_their_queue_can_spare(kai, quota, expected):
    lender(kai, quota, *[1] * 16, cpu_milli=12_000)
    kai.queue("b", 1)
    kai.waiting("owed", 10, cpu_milli=48_000, tenant="b")
    assert entitled(kai) == expected


@pytest.mark.parametrize(("quota", "expected"), [(11, "fail"), (15, "inconclusive")])
def test_victims_of_several_sizes_leave_a_small_surplus_in_doubt(kai, quota, expected):
    lender(kai, quota, 2, 2, 2, 2, 4, 4)
    kai.queue("b", 4)
    kai.waiting("owed", 10, gpus=4, tenant="b")
    assert outcome(kai.only("preemption_timely")) == expected


@pytest.mark.parametrize(("quota", "expected"), [(7, "fail"), (8, "inconclusive")])
def test_the_victims_for_a_gang_count_across_nodes(kai, quota, expected):
    lender(kai, quota, 8, 8)
    kai.queue("b", 16)
    gang = kai.job("owed", 10, gpus=8, pods=2, tenant="b")
    for _ in range(2):
        gang.pod().unschedulable(10)
    assert outcome(kai.only("preemption_timely")) == expected


@pytest.mark.parametrize(("ours", "theirs", "expected"), [(8, 15, {"owed": None}), (7, 15, {}), (8, 16, {})])
def test_queues_under_different_parents_are_compared_by_those(kai, ours, theirs, expected):
    kai.queue("west", theirs, tenant=False)
    kai.queue("east", ours, tenant=False)
    kai.queue("a", 0, parent="west")
    kai.queue("b", 8, parent="east")
    for node in ("n0", "n1"):
        kai.ran(f"on-{node}", gpus=8, node=node)
    kai.waiting("owed", 10, gpus=8, tenant="b")
    assert entitled(kai) == expected


@pytest.mark.parametrize("tenant", ["a", "b"])
def test_a_conf_that_could_not_be_read_leaves_it_in_doubt(kai, tenant):
    kai.manifest["components"] = {}
    lender(kai, 0, 8, 8, priority="low")
    kai.queue("b", 8)
    kai.waiting("high", 10, gpus=8, priority="high", tenant=tenant)
    assert outcome(kai.only("preemption_timely")) == "inconclusive"


def test_a_move_excuses_no_later_reclaim(kai):
    kai.queue("a", 8)
    winner = kai.ran("winner", 10, start=43, gpus=8, tenant="b")
    victim = kai.ran("victim", gpus=8).evict(12, "reclaim", winner, moved=True)
    victim.pods.clear()
    victim.pod(22).run(23)
    victim.evict(42, "reclaim", winner)
    assert kai.sql("SELECT grounds FROM evictions ORDER BY t_s") == [("move",), ("borrowing",)]


@pytest.mark.parametrize(("told", "expected"), [(True, "kept"), (False, "fail")])
def test_a_bare_pod_that_is_preempted_with_no_mark_is_not_lost(kai, told, expected):
    winner = kai.ran("winner", 10, start=13, priority="high")
    kai.ran("bare", kind="Pod", priority="low").evict(12, "preempt", winner, told=told)
    assert outcome(kai.only("jobs_accounted")) == expected


@pytest.mark.parametrize(("mended", "expected"), [(89, "kept"), (92, "fail")])
def test_the_staleness_period_begins_when_the_lost_pod_has_exited(kai, mended, expected):
    gang = kai.ran("gang", pods=2)
    gang.pods[0].delete(10).exit(20, 143).gone(20)
    gang.pod(30).run(mended)
    assert outcome(kai.only("gang_all_or_nothing")) == expected


def test_a_move_excuses_no_other_victim(kai):
    kai.queue("a", 16)
    winner = kai.ran("winner", 10, start=13, gpus=8, tenant="b")
    kai.ran("moved", gpus=8).evict(12, "reclaim", winner, moved=True)
    kai.ran("taken", gpus=8, node="n1").evict(12, "reclaim", winner)
    assert kai.sql("SELECT job, grounds FROM evictions ORDER BY job") == [("moved", "move"), ("taken", "borrowing")]


def test_a_job_that_cannot_be_preempted_may_preempt_within_its_quota(kai):
    lender(kai, 8, 8, 8, priority="low")
    kai.waiting("build", 10, gpus=8, priority="build")
    assert entitled(kai) == {"build": None}


@pytest.mark.parametrize("deleted", [20, 37])
def test_a_pod_that_takes_a_victims_name_does_not_inherit_its_preemption(kai, deleted):
    job = kai.ran("victim", gpus=8)
    job.evict(12, "preempt", kai.ran("winner", 10, start=13, until=15, gpus=8))
    again = job.pod(13)
    again.name = job.pods[0].name
    kai.changes[[thing for _, thing, _ in kai.changes].index(again)][2]["metadata"]["name"] = again.name
    again.run(16).evict(deleted).exit(deleted + 1, 143).gone(deleted + 1)
    assert kai.sql("SELECT t_s FROM evictions") == [(12,)]
