"""A preemption needs a right to its victim, and must then give the room to the job that it was for."""

import pytest

from tests.judge.history import Node
from tests.judge.victims import OURS, SATURATED, THEIRS, findings, oust, share, take

NOT_LOWER, NOT_BORROWING = "its priority was not lower", "its queue was not borrowing"
NOBODY = "no job was waiting that could evict it"
NEVER, LATE = "its preemptor never got the GPUs", "its preemptor got the GPUs too late"
DEAF = "excused: a fault kept the scheduler from hearing news"
OVERTAKEN = "excused: a fault or a change reached the room or the scheduler first"
EQUALS, LOWER = ({"withinClusterQueue": policy} for policy in ("LowerOrNewerEqualPriority", "LowerPriority"))


def said(h):
    return findings(h.only("preemption_justified"))


def duel(k, name, at=30, ranks=("low", "high"), reason="InClusterQueue", wait=1, **queue):
    """In a cohort of its own, a job is preempted for one that starts after `wait`. That is due within 13 s."""
    k.queue(name, 4, cohort=name, **queue)
    owner = name if reason == "InClusterQueue" else f"{name}-owner"
    if owner != name:
        k.queue(owner, 8, cohort=name)
    victim = k.job(name, tenant=name, gpus=4, priority=ranks[0], grace_s=1).start(1)
    preemptor = k.job(f"for-{name}", 2, tenant=owner, gpus=4, priority=ranks[1])
    oust(victim, at, preemptor, reason)
    return victim, preemptor.start(at + wait) if wait else preemptor


def in_vain(h, name, at=30):
    """On a node of its own, a pod is preempted for one that is never bound."""
    node = Node(h, name, 8)
    preemptor = h.job(f"for-{name}", at, gpus=8, priority="high").pod()
    take(h.job(name, gpus=8, priority="low", grace_s=1).pod().run(0.5, name), at, preemptor)
    return node


class TestTheRight:
    def test_a_priority_that_changed_around_then_counts_as_suits_the_scheduler(self, k):
        for name, at in (("raised-long-before", 15), ("raised-just-before", 25)):
            duel(k, name)[0].workload.patch(at, spec={"priority": 9})
        for name, at in (("lowered-at-once", 31), ("lowered-later", 35)):
            duel(k, name, ranks=("high", "high"))[0].workload.patch(at, spec={"priority": 1})
        for name, at in (("by-one-long-demoted", 15), ("by-one-just-demoted", 25)):
            duel(k, name)[1].workload.patch(at, spec={"priority": 1})
        assert said(k) == dict.fromkeys(["raised-long-before", "lowered-later", "by-one-long-demoted"], NOT_LOWER)

    def test_an_equal_may_be_taken_only_while_its_queue_allows_that(self, k):
        for name, before, after, at in (
            ("long-forbidden", EQUALS, LOWER, 15),
            ("just-forbidden", EQUALS, LOWER, 25),
            ("allowed-at-once", LOWER, EQUALS, 31),
            ("allowed-later", LOWER, EQUALS, 35),
        ):
            duel(k, name, ranks=("high", "high"), preemption=before)
            k.queue(name, 4, cohort=name, at=at, preemption=after)
        assert said(k) == dict.fromkeys(["long-forbidden", "allowed-later"], NOT_LOWER)

    def test_leave_to_take_equals_covers_neither_a_higher_job_nor_another_queues_claim(self, k):
        duel(k, "higher", ranks=("high", "low"), preemption=EQUALS)
        duel(k, "from-outside", ranks=("high", "high"), reason="InCohortReclaimWhileBorrowing", preemption=EQUALS)
        assert said(k) == dict.fromkeys(["higher", "from-outside"], NOT_LOWER)

    def test_a_job_of_any_priority_may_be_reclaimed_if_its_queue_has_just_been_borrowing(self, k):
        for name, since, until in (("still", 5, 50), ("just-now", 5, 25), ("long-ago", 5, 15), ("only-later", 35, 50)):
            duel(k, name, ranks=("high", "low"), reason="InCohortReclamation")
            k.job(f"over-{name}", since, tenant=name, gpus=5).start(since).succeed(until)
        assert said(k) == dict.fromkeys(["long-ago", "only-later"], NOT_BORROWING)

    def test_a_job_is_preempted_in_its_queue_only_for_a_job_of_that_queue(self, k):
        duel(k, "by-a-neighbour")
        k.queue("a", 4)
        stranger = k.job("stranger", 29, priority="high").start(31)
        oust(k.job("by-a-stranger", tenant="by-a-neighbour", priority="low").start(1), 30, stranger)
        assert said(k) == {"by-a-stranger": "it was in another queue"}

    def test_old_news_excuses_a_mistake_about_borrowing_but_not_about_priority(self, k):
        k.fault("partition", "kueue-0", 25, 28)
        k.fault("partition", "controller-manager-0", 45, 55)
        k.fault("controller-kill", "kueue-0", 65, 69)
        duel(k, "equal", ranks=("high", "high"))
        for name, at in (("before", 20), ("cut-off", 30), ("another-cut-off", 50), ("restarted", 70)):
            duel(k, name, at, reason="InCohortReclamation")
        unexcused = dict.fromkeys(["before", "another-cut-off", "restarted"], NOT_BORROWING)
        assert said(k) == {"equal": NOT_LOWER, "cut-off": DEAF, **unexcused}


class TestAnUnnamedPreemptor:
    @staticmethod
    def evict(v, name, at, why="preempt"):
        v.evict(v.job(name, priority="low").enqueue().pod().run(1), at, why)

    def test_a_higher_job_of_the_queue_must_have_been_waiting_around_then(self, v):
        v.end = 250
        for name, at, since, until, plan in (
            ("waiting", 30, 25, 31, {}),
            ("just-placed", 60, 50, 55, {}),
            ("long-placed", 90, 70, 75, {}),
            ("not-yet-there", 120, 125, 126, {}),
            ("an-equal", 150, 145, 151, {"priority": "low"}),
            ("of-another-queue", 180, 175, 181, {"tenant": "b"}),
        ):
            self.evict(v, name, at)
            v.job(f"for-{name}", since, **{"priority": "high"} | plan).enqueue().pod().run(until)
        assert said(v) == dict.fromkeys(["long-placed", "not-yet-there", "an-equal", "of-another-queue"], NOBODY)

    def test_it_must_have_been_higher_while_it_waited(self, v):
        self.evict(v, "demoted-first", 30)
        demoted = v.job("demoted", 15, priority="high").enqueue()
        demoted.group.patch(16, spec={"priorityClassName": "low"})
        demoted.pod(29).run(31)
        self.evict(v, "promoted-once-placed", 60)
        promoted = v.job("promoted", 55, priority="low").enqueue()
        promoted.pod().run(56)
        promoted.group.patch(58, spec={"priorityClassName": "high"})
        assert said(v) == dict.fromkeys(["demoted-first", "promoted-once-placed"], NOBODY)

    def test_only_another_queue_reclaims_and_either_right_will_do_where_the_event_is_lost(self, v):
        v.end = 150
        self.evict(v, "reclaimed-by-its-own", 30, "reclaim")
        self.evict(v, "reclaimed-by-another", 60, "reclaim")
        v.job("lost-for-its-own", priority="low").enqueue().pod().run(1).preempt(30)
        v.job("lost-for-another", priority="low").enqueue().pod().run(1).preempt(60)
        v.job("lost-for-nobody", priority="low").enqueue().pod().run(1).preempt(90)
        v.job("own", 29, priority="high").enqueue().pod().run(31)
        v.job("another", 59, tenant="b", priority="low").enqueue().pod().run(61)
        assert said(v) == dict.fromkeys(["reclaimed-by-its-own", "lost-for-nobody"], NOBODY)

    def test_kube_scheduler_needs_a_higher_pod_of_any_namespace_unless_it_is_cut_off(self, h):
        h.fault("partition", "kube-scheduler-0", 85, 95)
        for name, at, priority in (("for-a-higher", 30, "high"), ("for-an-equal", 60, "low"), ("cut-off", 90, "low")):
            h.job(name, priority="low").pod().run(1).preempt(at)
            h.ran(f"waits-{at}", at - 1, start=at + 1, tenant="b", priority=priority)
        assert said(h) == {"for-an-equal": NOBODY, "cut-off": DEAF}

    def test_kueue_is_not_blamed_for_a_preemptor_that_was_not_captured(self, k):
        k.queue("a", 4)
        unseen = k.job("unseen", priority="high")
        oust(k.job("victim", priority="low").start(1), 30, unseen)
        k.changes = [each for each in k.changes if each[1] is not unseen.workload]
        result = k.only("preemption_justified")
        assert (result.verdict, result.examined, findings(result)) == ("pass", 1, {})


class TestTheRoom:
    @pytest.mark.parametrize(("ended", "owed"), [("settled", ["overdue", "not-yet-due"]), ("timeout", ["overdue"])])
    def test_a_preemptor_that_is_not_yet_due_is_owed_its_room_only_if_the_run_had_settled(self, k, ended, owed):
        k.manifest["ended"] = ended
        for name, at in (("overdue", 80), ("not-yet-due", 95), ("at-the-end", 99)):
            duel(k, name, at, wait=None)
        assert said(k) == dict.fromkeys(owed, NEVER)

    def test_room_that_the_preemptor_had_before_does_not_count(self, k):
        duel(k, "victim", wait=None)[1].workload.reserve(5).evict(6).release(6)
        assert said(k) == {"victim": NEVER}

    def test_a_saturated_machine_may_be_why_the_room_came_late_but_not_why_it_never_came(self, k):
        k.manifest["cpu_busy"] = 0.99
        duel(k, "late", wait=20)
        duel(k, "never", wait=None)
        assert said(k) == {"late": SATURATED, "never": NEVER}

    def test_the_preemptor_waits_for_the_slowest_of_its_victims(self, k):
        for name, wait in (("in-time", 41), ("late", 43)):
            preemptor = duel(k, name, wait=wait)[1]
            oust(k.job(f"slow-{name}", tenant=name, priority="low", grace_s=30).start(1), 30, preemptor)
        assert said(k) == {"late": LATE, "slow-late": LATE}

    def test_a_victim_that_takes_its_room_back_is_no_better_claim(self, k):
        victim, _ = duel(k, "victim", ranks=("high", "high"), wait=None, preemption=EQUALS)
        victim.start(32)
        assert said(k) == {"victim": NEVER}

    def test_with_no_queues_a_lower_pod_of_another_namespace_has_no_claim(self, h):
        for name, priority in (("to-a-lower", "low"), ("to-an-equal", "high")):
            in_vain(h, name)
            h.ran(f"took-{name}", 31, node=name, tenant="b", priority=priority)
        assert said(h) == {"to-a-lower": NEVER, "to-an-equal": "excused: the room went to an equal or better claim"}

    def test_a_preemptor_that_ends_before_it_is_due_is_owed_nothing(self, k):
        for name, at in (("deleted-in-time", 35), ("deleted-later", 50)):
            duel(k, name, wait=None)[1].object.gone(at)
        assert said(k) == {"deleted-in-time": "excused: its preemptor ended first", "deleted-later": NEVER}

    def test_only_what_befalls_the_victims_node_before_the_preemptor_is_due_excuses_it(self, h):
        for name, at in (("cordoned-before", 20), ("cordoned", 35), ("cordoned-later", 50)):
            in_vain(h, name).patch(at, spec={"unschedulable": True})
        for name, since, until in (("cut-off-before", 10, 20), ("cut-off", 25, 35)):
            in_vain(h, name)
            h.fault("partition", name, since, until)
        in_vain(h, "as-the-nodes-were-listed", 1)
        unexcused = ["cordoned-before", "cordoned-later", "cut-off-before", "as-the-nodes-were-listed"]
        assert said(h) == {"cordoned": OVERTAKEN, "cut-off": OVERTAKEN} | dict.fromkeys(unexcused, NEVER)

    def test_only_an_operators_change_to_what_the_preemptor_needs_excuses_it(self, k):
        for name in ("paused", "paused-later", "patched", "labelled", "untouched"):
            duel(k, name, wait=None)
        duel(k, "cohort-patched", 70, wait=None)
        k.fault("queue-pause", "paused", 32)
        k.fault("queue-pause", "paused-later", 50)
        k.edit(33, "patch", "Job/for-patched", patch={"spec": {"suspend": True}})
        k.edit(34, "patch", "Job/for-labelled", patch={"metadata": {"labels": {"a": "b"}}})
        k.edit(72, "patch", "Cohort/cohort-patched", patch={"spec": {"parentName": "other"}})
        changed = "excused: an operator changed its preemptor, or that one's quota"
        excused = dict.fromkeys(["paused", "patched", "cohort-patched"], changed)
        assert said(k) == excused | dict.fromkeys(["paused-later", "labelled", "untouched"], NEVER)


def test_on_a_users_cluster_only_preemptions_among_the_runs_own_jobs_are_held_against_it(h):
    for name, tenant, by in (("ours", OURS, OURS), ("for-theirs", OURS, THEIRS), ("theirs", THEIRS, OURS)):
        preemptor = h.job(f"by-{name}", 29, tenant=by, priority="low").pod().run(31)
        take(h.job(name, tenant=tenant, priority="high").pod().run(1), 30, preemptor)
    share(h)
    result = h.only("preemption_justified")
    assert findings(result) == {"ours": NOT_LOWER, "for-theirs": "excused: it made room for someone else's job"}
    assert result.examined == 2


@pytest.mark.parametrize(
    ("gpus", "until", "expected"),
    [
        (2, 29, "excused: its queue was borrowing, counting what ended or began at that moment"),
        (2, 27, NOT_BORROWING),
        (1, 29, NOT_BORROWING),
    ],
)
def test_a_scheduler_may_still_count_what_has_only_just_ended(k, gpus, until, expected):
    k.queue("a", 4)
    k.queue("b", 4)
    k.job("ended", gpus=gpus).start(1).succeed(until)
    owner = k.job("owner", 25, gpus=4, tenant="b")
    oust(k.job("victim", gpus=3).start(29.5), 30, owner, "InCohortReclamation")
    owner.start(31)
    assert findings(k.only("preemption_justified")) == {"victim": expected}


@pytest.mark.parametrize(("granted", "expected"), [(30.1, "excused"), (33, NOT_BORROWING)])
def test_a_scheduler_counts_a_grant_that_it_has_yet_to_write(k, granted, expected):
    k.queue("a", 4)
    k.queue("b", 4)
    victim, owner = k.job("victim", gpus=3).start(1), k.job("owner", 25, gpus=4, tenant="b")
    victim.workload.preempt(30, owner, "InCohortReclamation")
    victim.stop(30)
    k.job("assumed", 25, gpus=2).start(granted)
    owner.start(31)
    assert findings(k.only("preemption_justified"))["victim"].startswith(expected)
