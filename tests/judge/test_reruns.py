"""Work that is lost or done twice: jobs_accounted, no_rerun, and the successes that a controller may overlook."""

import pytest

from stormgpu.spec.serving import Service
from tests.judge.history import Pod, Thing, column

SUSPENDED = "its job was suspended before the success was counted"
LET_GO = "its controller had let it go before it succeeded"
UNCOUNTED = "SELECT pod, cause FROM uncounted_successes JOIN pods USING (uid) ORDER BY pod"


def set_aside(result):
    return {name: each.reason for each in result.set_aside for name in each.subjects}


def problems(result):
    return sorted(column(result, "job", "problem"))


def suspend(job, at):
    job.object.patch(at, spec={"suspend": True}).patch(at + 1, spec={"suspend": False})
    return job


def tidied(job, until, deleted, index=None):
    """A pod that succeeds, and is then deleted."""
    return job.pod(index=index).run(job.due).exit(until).delete(deleted).gone(deleted)


def tracked(job):
    """A running pod with the finalizer by which the Job controller counts it."""
    pod = job.pod()
    job.history.changes[-1][2]["metadata"]["finalizers"] = ["batch.kubernetes.io/job-tracking"]
    return pod.run(job.due)


def let_go(job, until):
    """A pod that succeeds after its controller has dropped it, and before the deletion lands."""
    return tracked(job).patch(until - 0.5, metadata={"finalizers": []}).exit(until).delete(until + 0.5)


class TestUncountedSuccesses:
    def test_a_suspension_explains_only_a_pod_that_it_swept_away(self, h):
        tidied(suspend(h.job("swept"), 6), 5, 6)
        tidied(suspend(h.job("suspended-long-before"), 6), 30, 31)
        tidied(suspend(h.job("suspended-later"), 20), 5, 6)
        tidied(h.job("never-suspended"), 5, 6)
        suspend(h.job("not-deleted"), 6).pod().run(0).exit(5)
        deleted = suspend(h.job("deleted-with-its-job"), 6)
        deleted.object.gone(8)
        tidied(deleted, 5, 8)
        born = h.job("born-suspended")
        h.changes[-1][2]["spec"]["suspend"] = True
        born.object.patch(0.1, spec={"suspend": False})
        tidied(born, 5, 6)
        assert h.sql(UNCOUNTED) == [("swept-0", SUSPENDED)]

    def test_only_as_many_are_let_off_as_the_job_had_failed_to_count_by_then(self, h):
        def swept(name, counted_at):
            job = suspend(h.job(name, pods=2), 6)
            job.object.patch(counted_at, status={"succeeded": 1})
            tidied(job, 4, 6)
            return job

        swept("counted-later", 20)
        tidied(swept("one-of-two", 4.5), 5, 6)
        swept("then-another", 4.5).pod(10).run(10).exit(15)
        swept("beside-a-victim", 4.5).pod().run(0).delete(6).exit(6, 143)
        let_go(swept("counted-beside-one-let-go", 4.5), 5)
        let_go(swept("uncounted-beside-one-let-go", 20), 5)
        assert h.sql(UNCOUNTED + ", cause") == [
            ("counted-beside-one-let-go-1", LET_GO),
            ("counted-later-0", SUSPENDED),
            ("one-of-two-1", SUSPENDED),
            ("uncounted-beside-one-let-go-0", SUSPENDED),
            ("uncounted-beside-one-let-go-1", LET_GO),
        ]

    def test_a_pod_was_let_go_if_it_lost_its_finalizer_while_it_ran_and_was_then_deleted(self, h):
        let_go(h.job("let-go"), 5)
        tracked(h.job("counted")).exit(5).patch(6, metadata={"finalizers": []}).delete(7)
        tracked(h.job("kept")).patch(4, metadata={"finalizers": []}).exit(5)
        tracked(h.job("failed")).patch(4, metadata={"finalizers": []}).exit(5, 1).delete(7)
        tidied(h.job("untracked"), 5, 7)
        assert h.sql(UNCOUNTED) == [("let-go-0", LET_GO)]


class TestJobsAccounted:
    def test_each_further_copy_of_a_job_needs_an_operator_to_have_created_it(self, h):
        edits = {
            "remade": ("create", "Job"),
            "thrice": ("create", "Job"),
            "patched": ("patch", "Job"),
            "namesake": ("create", "Pod"),
        }
        for name, (verb, kind) in edits.items():
            job = h.ran(name, until=5)
            h.edit(20, verb, f"{kind}/{name}")
            for at in (20, 40) if name == "thrice" else (20,):
                job.object.gone(at - 1)
                job.appear(at).complete(at + 5).pod(at).run(at).exit(at + 5)
        h.ran("bare", kind="Pod", until=5).pod(20)
        result = h.only("jobs_accounted")
        assert problems(result) == [
            (job, "created more than once") for job in ("bare", "namesake", "patched", "thrice")
        ]
        assert set_aside(result) == {"remade": "an operator made it again"}

    def test_a_success_that_an_earlier_copy_overlooked_excuses_none_of_the_next(self, h):
        job = h.job("x")
        let_go(job, 5)
        job.object.gone(10)
        h.edit(20, "create", "Job/x")
        job.appear(20)
        for at in (20, 30):
            job.pod(at).run(at).exit(at + 5)
        assert problems(h.only("jobs_accounted")) == [("x", "2 successes for 1 completions")]

    def test_a_deletion_is_excused_by_an_operators_that_came_before_it(self, h):
        for name, stopped in {"stopped": 10, "heard-of-early": 11.5, "gone-already": 50}.items():
            h.job(name).object.gone(10)
            h.fault("job-stop", name, stopped, stopped)
        h.job("bystander").object.gone(10)
        result = h.only("jobs_accounted")
        assert column(result, "job") == ["bystander", "gone-already"]
        assert set_aside(result) == dict.fromkeys(["stopped", "heard-of-early"], "an operator deleted it")

    def test_a_surplus_success_is_excused_only_by_one_that_was_overlooked(self, h):
        for name, again in {"once": 1, "twice": 2}.items():
            job = h.job(name)
            let_go(job, 5)
            for _ in range(again):
                job.pod(10).run(10).exit(15)
            job.complete(15)
        result = h.only("jobs_accounted")
        assert problems(result) == [("twice", "2 successes for 1 completions")]
        assert set_aside(result) == {"once": LET_GO}

    def test_each_restart_of_a_whole_job_allows_one_more_round_of_successes(self, v):
        for name, rounds in {"two-rounds": 2, "three-rounds": 3}.items():
            job = v.job(name, pods=2).enqueue().complete(50, restarts=1)
            for at in range(2 * rounds):
                job.pod(at).run(at).exit(at + 1)
        result = v.only("jobs_accounted")
        assert problems(result) == [("three-rounds", "6 successes for 2 completions")]
        assert set_aside(result) == {"two-rounds": "it was restarted whole"}

    def test_a_job_that_was_never_accepted_cannot_be_lost(self, h):
        h.job("unsent", sent=False)
        h.job("refused", sent=False).request(0, "refused", 403)
        h.job("lost", sent=False).request(0)
        result = h.only("jobs_accounted")
        assert (problems(result), result.examined) == ([("lost", "accepted, but never seen")], 1)


@pytest.mark.parametrize(("name", "job"), [("jobs_accounted", "lost"), ("load_delivered", "unsent")])
def test_a_service_beside_them_does_not_spare_the_jobs(h, name, job):
    h.profile["services"] = [Service(name="chat")]
    h.job("unsent", sent=False)
    h.job("lost", sent=False).request(0)
    assert column(h.only(name), "job") == [job]


class TestNoRerun:
    def test_it_names_the_pod_that_had_done_the_work(self, h):
        indexed = h.job("indexed", pods=2)
        indexed.pod(index=0).run(1).exit(5)
        indexed.pod(index=1).run(1).exit(6, 1)
        indexed.pod(10, index=0)
        indexed.pod(10, index=1)
        h.ran("single", until=7).pod(11)
        h.ran("counted", pods=2, until=8).pod(12)
        half = h.job("half-done", pods=2)
        half.pod().run(1).exit(5)
        half.pod(13)
        result = h.only("no_rerun")
        assert column(result, "pod", "done_by", "done_s") == [
            ("indexed-2", "indexed-0", 5),
            ("single-1", "single-0", 7),
            ("counted-2", "counted-1", 8),
        ]
        assert result.examined == 5

    def test_an_overlooked_success_excuses_it_only_if_the_counted_ones_leave_work_to_do(self, h):
        for name, pods, counted in (("single", 1, 0), ("done-anyway", 1, 1), ("pair", 2, 1), ("full-pair", 2, 2)):
            job = h.job(name, pods=pods)
            let_go(job, 5)
            for _ in range(counted):
                job.pod().run(1).exit(6)
            job.pod(10)
        result = h.only("no_rerun")
        assert column(result, "job") == ["done-anyway", "full-pair"]
        assert set_aside(result) == dict.fromkeys(["single", "pair"], LET_GO)

    def test_a_job_that_was_made_again_is_held_to_its_own_pods(self, h):
        job = h.ran("x", until=5)
        job.object.gone(10)
        job.appear(20).pod(20).run(20).exit(25)
        job.pod(30)
        assert column(h.only("no_rerun"), "pod", "done_by") == [("x-2", "x-1")]

    def test_a_job_in_no_plan_is_judged_in_the_lab(self, h):
        h.edit(1, "create", "Job/brought")
        job = Thing(h, 1, "Job", "extra", "brought", spec={"parallelism": 1, "completions": 1})
        owners = [{"kind": "Job", "name": "brought", "uid": job.uid}]
        Pod(h, 1, "extra", "first", 1, {}, ownerReferences=owners).run(1).exit(5)
        Pod(h, 10, "extra", "second", 1, {}, ownerReferences=owners)
        assert column(h.only("no_rerun"), "job", "pod") == [("extra/brought", "second")]
