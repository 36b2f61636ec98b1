"""How jobs end: no_unplanned_failure, time_limit_kept and outcome."""

import pytest

from tests.judge.history import column

LOST = "faults or evictions took more pods than it replaces"


def set_aside(result):
    return {name: each.reason for each in result.set_aside for name in each.subjects}


def retrying(h, name, retries, **plan):
    job = h.job(name, **plan)
    h.changes[-1][2]["spec"]["backoffLimit"] = retries
    return job


class TestUnplannedFailure:
    def test_it_examines_the_jobs_that_ended_and_gives_the_last_failure_of_each(self, h):
        job = h.job("crashed").fail(10)
        job.pod().run(1).exit(4, 1)
        job.pod(5).run(5).exit(9, 137)
        job.pod(5).run(5).exit(9.5)
        h.job("bare", kind="Pod").pod().bind(1).patch(11, status={"phase": "Failed", "reason": "Evicted"})
        h.job("podless").fail(12)
        h.ran("succeeded", until=5)
        h.ran("running")
        h.job("deleted").object.gone(5)
        result = h.only("no_unplanned_failure")
        assert column(result, "job", "last_failure") == [
            ("crashed", "exit code 137"),
            ("bare", "Evicted"),
            ("podless", None),
        ]
        assert result.examined == 4

    def test_evictions_excuse_a_job_only_once_they_outnumber_its_retries(self, h):
        for name, evicted in {"one-lost": 1, "two-lost": 2}.items():
            job = retrying(h, name, 1).fail(20)
            for _ in range(evicted):
                job.pod().run(1).evict(10).exit(11, 143)
            job.pod(12).run(12).exit(15, 1)
        marked = retrying(h, "marked-but-succeeded", 0, pods=2).fail(20)
        marked.pod().run(1).disrupt(9, "PreemptionByScheduler").exit(10)
        result = h.only("no_unplanned_failure")
        assert column(result, "job") == ["marked-but-succeeded", "one-lost"]
        assert set_aside(result) == {"two-lost": LOST}

    def test_a_fault_of_its_node_explains_a_pod_that_stops_during_it_or_soon_after(self, h):
        h.fault("gpu-failure", "n0", 20, 30)
        for name, until in {"during": 25, "soon-after": 39, "long-after": 41}.items():
            h.job(name, kind="Pod").pod().run(1).exit(until, 1)
        h.job("elsewhere", kind="Pod").pod().run(1, "n1").exit(25, 1)
        result = h.only("no_unplanned_failure")
        assert column(result, "job") == ["elsewhere", "long-after"]
        assert set_aside(result) == dict.fromkeys(["during", "soon-after"], LOST)

    def test_a_node_may_turn_away_only_a_pod_that_went_round_the_scheduler(self, h):
        for name, bypass, reason in (
            ("no-gpus", "scheduler", "OutOfnvidia.com/gpu"),
            ("no-devices", "scheduler", "UnexpectedAdmissionError"),
            ("too-slow", "scheduler", "DeadlineExceeded"),
            ("scheduled", None, "OutOfnvidia.com/gpu"),
            ("unqueued", "queue", "OutOfnvidia.com/gpu"),
        ):
            h.job(name, kind="Pod", bypass=bypass).pod().bind(1).patch(2, status={"phase": "Failed", "reason": reason})
        result = h.only("no_unplanned_failure")
        assert column(result, "job") == ["scheduled", "too-slow", "unqueued"]
        assert set_aside(result) == dict.fromkeys(["no-gpus", "no-devices"], "it named a node that had no room")

    def test_an_operator_who_only_creates_a_job_has_not_changed_it(self, h):
        for verb in ("create", "patch"):
            h.edit(5, verb, f"Job/{verb}", patch={"spec": {"activeDeadlineSeconds": 1}})
            h.job(verb).fail(10)
        assert column(h.only("no_unplanned_failure"), "job") == ["create"]

    def test_kueue_may_give_up_on_a_job_that_it_has_requeued_too_often(self, k):
        for name, reason in {"worn-out": "DeactivatedDueToRequeuingLimitExceeded", "dropped": "Deactivated"}.items():
            k.job(name).workload.reserve(1).deactivate(5).evict(5, reason).release(5)
        result = k.only("no_unplanned_failure")
        assert column(result, "job") == ["dropped"]
        assert set_aside(result) == {"worn-out": "it was requeued as often as its scheduler allows"}


class TestTimeLimit:
    @staticmethod
    def hold(h, name, start, until, **plan):
        h.job(name, time_limit_s=20, **plan).fail(until).pod().run(start).exit(until, 143)

    def test_a_hold_may_be_shorter_by_the_wait_and_longer_by_the_shutdown(self, h):
        self.hold(h, "on-time", 0, 20)
        self.hold(h, "early", 0, 17)
        self.hold(h, "late", 0, 23)
        self.hold(h, "waited", 10, 20)
        self.hold(h, "waited-and-early", 10, 17)
        self.hold(h, "slow-to-stop", 0, 26, shutdown_s=5)
        self.hold(h, "past-its-grace", 0, 26, shutdown_s=5, grace_s=1)
        result = h.only("time_limit_kept")
        assert column(result, "job", "held_s") == [
            ("early", 17),
            ("late", 23),
            ("past-its-grace", 26),
            ("waited-and-early", 7),
        ]
        assert result.examined == 7

    def test_only_a_job_that_ran_undisturbed_and_would_outlast_its_limit_is_examined(self, h):
        self.hold(h, "outlasting", 0, 20, runtime_s=50)
        h.ran("short", until=5, runtime_s=5, time_limit_s=20)
        h.ran("unlimited")
        h.job("preempted", time_limit_s=20).pod().run(0).preempt(5)
        h.job("never-started", time_limit_s=20).fail(20).pod().bind(1).exit(20, 143)
        result = h.only("time_limit_kept")
        assert (result.verdict, result.examined, [each.count for each in result.excused]) == ("pass", 1, [1])

    def test_a_wait_for_admission_does_not_shorten_the_hold(self, k):
        for name, until in {"on-time": 70, "early": 60}.items():
            job = k.job(name, time_limit_s=20)
            job.workload.reserve(50).admit(50).deactivate(until)
            job.pod(50).run(55).exit(until, 143)
        assert column(k.only("time_limit_kept"), "job", "held_s") == [("early", 5)]

    def test_a_job_that_an_operator_stopped_before_its_limit_shows_nothing(self, h):
        for name, at in {"stopped-early": 5, "stopped-late": 50}.items():
            job = h.job(name, time_limit_s=20)
            h.fault("job-stop", name, at, at)
            job.object.gone(at)
            job.pod().run(0).delete(at).gone(at)
        self.hold(h, "on-time", 0, 20)
        result = h.only("time_limit_kept")
        assert (column(result, "job"), result.examined) == (["stopped-late"], 2)

    def test_a_fault_excuses_an_early_end_only_of_a_pod_that_it_took(self, h):
        for name in ("killed", "bystander"):
            self.hold(h, name, 0, 5)
        h.fault("pod-kill", "killed-0", 5, 5)
        result = h.only("time_limit_kept")
        assert (column(result, "job"), set_aside(result)) == (["bystander"], {"killed": "a fault took its pod first"})

    def test_nor_does_it_excuse_the_early_end_of_the_pod_that_came_after(self, h):
        job = h.job("x", time_limit_s=60)
        job.pod().run(0).exit(2, 137)
        h.fault("pod-kill", "x-0", 2, 2)
        job.pod(3).run(3).exit(30, 143)
        job.fail(30)
        result = h.only("time_limit_kept")
        assert (column(result, "job"), set_aside(result)) == (["x"], {})

    def test_an_outage_excuses_a_late_end_only_while_it_lasts(self, h):
        h.fault("controller-kill", "controller-manager-0", 15, 40)
        for name, until in {"stopped-on-return": 45, "stopped-long-after": 60}.items():
            self.hold(h, name, 0, until)
        result = h.only("time_limit_kept")
        assert column(result, "job") == ["stopped-long-after"]
        assert set_aside(result) == {"stopped-on-return": "a fault kept it from being stopped"}

    def test_holds_that_were_all_excused_show_nothing(self, h):
        self.hold(h, "killed", 0, 5)
        h.fault("pod-kill", "killed-0", 5, 5)
        assert h.only("time_limit_kept").verdict == "inconclusive"

    def test_a_hold_that_the_end_cut_short_is_not_early(self, h):
        h.ran("x", 90, time_limit_s=20)
        self.hold(h, "on-time", 0, 20)
        result = h.only("time_limit_kept")
        assert (result.verdict, [each.count for each in result.unjudged]) == ("inconclusive", [1])


class TestOutcome:
    @staticmethod
    def story(h, ended):
        h.manifest["ended"] = ended
        h.ran("succeeded", until=5)
        h.job("failed").fail(5)
        h.ran("running")
        h.waiting("pending")

    def test_in_a_run_that_settled_every_job_has_had_its_chance(self, h):
        self.story(h, "settled")
        met, missed = (h.only("outcome", min=least) for least in (0.25, 0.3))
        assert (met.verdict, met.measured, met.examined) == ("pass", 0.25, 4)
        assert column(missed, "job") == ["failed", "pending", "running"]

    def test_in_one_that_was_cut_off_the_unfinished_might_have_gone_either_way(self, h):
        self.story(h, "timeout")
        results = [h.only("outcome", min=least) for least in (0.25, 0.75, 0.8)]
        assert [each.verdict for each in results] == ["pass", "inconclusive", "fail"]
        assert column(results[-1], "job") == ["failed"]

    @pytest.mark.parametrize(("ended", "verdict"), [("settled", "pass"), ("timeout", "inconclusive")])
    def test_a_job_that_is_meant_to_stay_pending_has_done_so_only_if_the_run_settled(self, h, ended, verdict):
        self.story(h, ended)
        assert h.only("outcome", min=0.25, state="pending").verdict == verdict

    @pytest.mark.parametrize(("ended", "verdict"), [("timeout", "inconclusive"), ("finished", "fail")])
    def test_a_stage_that_was_not_yet_due_when_the_run_was_cut_off_might_have_succeeded(self, h, ended, verdict):
        h.manifest["ended"] = ended
        h.ran("ingest", load="ingest", until=5)
        train = h.ran("train", 5, load="train", after_loads=["ingest"])
        if ended == "finished":
            train.fail(20)
        h.job("convert", sent=False, load="convert", after_loads=["train"])
        assert h.only("outcome", min=1, load="convert").verdict == verdict
