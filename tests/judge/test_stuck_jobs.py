"""What a job waits for when it is not room on a node: its queue, its pods, their claims, or their start."""

import pytest

from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import Job, Pod, Thing, asking, column, outcome
from tests.judge.queues import DRIVER, Workload

HOPELESS = "SELECT job FROM waiting_jobs WHERE hopeless ORDER BY job"
NO_PODS, NO_CLAIM = "its pods were not created", "its claim was not created"
OVER_QUOTA, QUOTA_FULL = "it asks for more than its ResourceQuota allows", "its ResourceQuota has no room for it"
UNKNOWN = "nothing that was captured says what it waits for"


def waits(h):
    """For each job, its excuse or doubt, or else what is overdue and since when. Then the jobs that are hopeless."""
    rows, hopeless = h.sql("SELECT job, coalesce(unjudged, obstacle), problem, since_s FROM waiting_jobs", HOPELESS)
    return {job: why or (problem, since_s) for job, why, problem, since_s in rows}, [job for (job,) in hopeless]


def owned_by(kind, name, uid=None):
    return {"ownerReferences": [{"kind": kind, "name": name, "uid": uid or name}]}


class TestPods:
    def test_they_are_due_a_minute_after_their_quota_last_had_no_room(self, h):
        for name, hard, used, plan in [
            ("too-large", 2, 0, {"gpus": 4}),
            ("too-many", 2, 0, {"pods": 3}),
            ("full", 2, 2, {}),
            ("freed", 2, 2, {}),
            ("just-freed", 2, 2, {}),
            ("freed-before-it-came", 2, 2, {"due": 30}),
        ]:
            h.quota(hard, used, tenant=name)
            h.job(name, tenant=name, **plan)
        for name, at in {"freed": 20, "just-freed": 50, "freed-before-it-came": 20}.items():
            h.quota(2, 0, at, name)
        h.job("no-quota", 5)
        assert waits(h) == (
            {
                "too-large": OVER_QUOTA,
                "too-many": (NO_PODS, 0),
                "full": QUOTA_FULL,
                "freed": (NO_PODS, 80),
                "just-freed": "its controller is backing off",
                "freed-before-it-came": (NO_PODS, 30),
                "no-quota": (NO_PODS, 5),
            },
            ["too-large", "too-many"],
        )

    def test_a_replacement_is_due_after_a_backoff_that_doubles_with_each_failure(self, h):
        h.job("once").pod().run(1).exit(20, 1)
        twice = h.job("twice")
        twice.pod().run(1).exit(2, 1)
        twice.pod(12).run(12).exit(20, 1)
        h.job("never-bound").pod().gone(20)
        h.job("never-started").pod().bind(1).gone(20)
        h.job("terminating").pod().run(1).delete(20, grace=30)
        h.job("no-failure", pods=2).pod().run(1).exit(20)
        due = {"once": 30, "twice": 40, "never-bound": 30, "never-started": 30, "terminating": 60, "no-failure": 20}
        assert waits(h) == ({job: (NO_PODS, at) for job, at in due.items()}, [])

    def test_a_refusal_stands_until_its_own_namespace_lets_in_a_like_pod(self, h):
        messages = dict.fromkeys(["refused", "relented"], "pods is forbidden: no such PriorityClass")
        messages |= {"quota": "pods is forbidden: exceeded quota: gone", "hiccup": "Internal error occurred"}
        for gpus, (name, message) in enumerate(messages.items(), 1):
            about = {"uid": h.job(name, 5, gpus=gpus).object.uid}
            Thing(h, 10, "Event", "storm-a", name, reason="FailedCreate", message=message, involvedObject=about)
        h.ran("like-but-earlier", 1)
        h.ran("like-but-elsewhere", 20, tenant="b")
        h.ran("like-relented", 20, gpus=2)
        overdue = dict.fromkeys(["relented", "quota", "hiccup"], (NO_PODS, 5))
        assert waits(h) == ({"refused": "the API server refuses its pods"} | overdue, ["refused"])

    def test_none_is_owed_for_an_index_that_was_given_up_or_a_bare_pod(self, h):
        for name, pods in {"has-the-rest": 2, "lacks-another": 3}.items():
            job = h.job(name, pods=pods)
            job.pod().run(1).exit(20, 1)
            job.pod().run(1)
            job.object.patch(20, status={"failedIndexes": "0"})
        h.ran("bare", kind="Pod").pods[0].delete(20, 300)
        h.job("bare-and-never-seen", kind="Pod")
        assert waits(h)[0] == {
            "has-the-rest": "it has given up pods, and has all the others",
            "lacks-another": (NO_PODS, 30),
            "bare": "its pod was told to stop, and nothing replaces it",
            "bare-and-never-seen": UNKNOWN,
        }

    def test_one_that_is_bound_is_to_start_while_its_node_is_up(self, h):
        h.job("bound").pod().bind(5)
        h.job("on-a-lost-node").pod().bind(5, "n1")
        h.nodes["n1"].down(10)
        h.job("gated", spec={"schedulingGates": [{"name": "example.com/hold"}]}).pod()
        assert waits(h)[0] == {
            "bound": ("its pod was not started by n0", 5),
            "on-a-lost-node": "the node of its pod is down",
            "gated": "its pod has a scheduling gate",
        }


class TestClaims:
    def test_one_is_due_at_once_where_there_is_no_quota(self, d):
        d.claiming("x", 5, 1)
        assert waits(d) == ({"x": (NO_CLAIM, 5)}, [])

    def test_one_that_a_quota_refused_is_due_after_as_long_again(self, d):
        key = f"{DRIVER}.deviceclass.resource.k8s.io/devices"
        quota = Thing(d, 0, "ResourceQuota", "storm-a", "gpus", status={"hard": {key: "4"}, "used": {key: "4"}})
        quota.patch(30, status={"used": {key: "2"}})
        for name, gpus in {"freed": 2, "full": 3, "too-large": 5}.items():
            d.claiming(name, 10, gpus)
        many = d.job(
            "too-many", 10, pods=3, spec=asking() | {"resourceClaims": [{"resourceClaimTemplateName": "gpus-2"}]}
        )
        for _ in range(3):
            many.pod()
        assert waits(d) == (
            {"freed": (NO_CLAIM, 50), "full": QUOTA_FULL, "too-large": OVER_QUOTA, "too-many": (NO_CLAIM, 50)},
            ["too-large", "too-many"],
        )


class TestKueue:
    def test_it_owes_pods_only_to_a_job_that_is_admitted_now(self, k):
        k.queue("a", 8, cohort=None)
        k.job("admitted", gpus=2).workload.reserve(5).admit(5)
        k.job("evicted", gpus=8).workload.reserve(1).admit(1).evict(2).release(2)
        k.job("in-line", gpus=8)
        k.job("fits", 10).object.patch(10, spec={"suspend": True})
        gate = {"schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}
        for name, gpus in {"gated-in-line": 8, "gated-and-admitted": 2}.items():
            job = k.job(name, kind="Pod", gpus=gpus, spec=gate)
            job.pod()
            workload = Workload(job, 0)
        workload.reserve(7).admit(7)
        assert waits(k)[0] == {
            "admitted": (NO_PODS, 5),
            "gated-and-admitted": ("its pod is still gated", 7),
            "fits": ("its quota has room for it", 10),
            **dict.fromkeys(["evicted", "in-line", "gated-in-line"], "its quota has no room for it"),
        }

    def test_it_owes_a_new_workload_to_a_job_once_the_old_pods_are_gone(self, k):
        k.queue("a", 8)
        Job.appear(k.job("never-had-one", 5, sent=False).request(5), 5)
        jobs = {name: k.job(name, pods=2).start(1) for name in ["all-gone", "one-runs", "one-terminates"]}
        for job in jobs.values():
            job.workload.gone(20)
            job.pods[0].gone(21)
        jobs["all-gone"].pods[1].gone(25)
        jobs["one-terminates"].pods[1].delete(21, 300)
        short = k.job("gave-up-one-and-lacks-one", pods=3).start(1)
        short.object.patch(21, status={"failedIndexes": "0"})
        for thing in (short.workload, *short.pods[:2]):
            thing.gone(21)
        assert waits(k)[0] == {
            "gave-up-one-and-lacks-one": UNKNOWN,
            "never-had-one": ("it was never queued", 5),
            "all-gone": ("it was not queued again", 25),
            "one-runs": UNKNOWN,
            "one-terminates": UNKNOWN,
        }


class TestVolcano:
    @staticmethod
    def restarted(v, name, **plan):
        job = v.job(name, **plan).enqueue()
        job.pod().run(1).exit(20, 1).gone(20)
        return job

    def test_a_restart_has_no_backoff_but_waits_for_the_old_pods(self, v):
        self.restarted(v, "restarted")
        v.job("terminating").enqueue().pod().run(1).delete(20, 300)
        assert waits(v)[0] == {"restarted": (NO_PODS, 20), "terminating": "its old pods are not gone"}

    def test_other_jobs_that_wait_excuse_only_a_job_that_was_restarted(self, v):
        self.restarted(v, "restarted")
        v.job("new").enqueue(5)
        v.job("other", gpus=9).enqueue().pod()
        assert waits(v)[0] == {
            "restarted": "it was restarted, and other jobs wait too",
            "new": (NO_PODS, 5),
            "other": "no node could ever take it",
        }

    @pytest.mark.parametrize(("held", "expected"), [(7, "fail"), (8, "excused")])
    def test_a_job_that_a_restart_put_back_in_line_is_stuck_only_if_its_queue_has_room(self, v, held, expected):
        v.queue("a", 8)
        self.restarted(v, "x").group.patch(20, status={"phase": "Pending"})
        v.job("heir", 20, gpus=held).enqueue().pod().run(20)
        assert outcome(v.only("no_stuck_jobs")) == expected

    def test_a_job_that_is_back_in_line_waits_for_its_queue_unless_it_has_some_of_its_pods(self, v):
        v.queue("a", 8)
        v.job("heir", 20, gpus=8).enqueue().pod().run(20)
        for name, present in {"no-pods": 0, "half-its-pods": 1}.items():
            job = v.job(name, pods=2).enqueue()
            job.group.patch(20, status={"phase": "Pending"})
            for _ in range(present):
                job.pod()
        assert waits(v)[0] == {"no-pods": "its quota has no room for it", "half-its-pods": (NO_PODS, 0)}


class TestJobsOfNoPlan:
    @pytest.fixture(autouse=True)
    def _manifests(self, h, v):
        h.profile["manifests"] = v.profile["manifests"] = [{"kind": "Job"}]

    def test_one_that_is_between_two_steps_is_unjudged_unless_it_is_suspended(self, h):
        job = Thing(h, 1, "Job", "team", "paused", spec={"parallelism": 1, "completions": 2})
        Pod(h, 1, "team", "paused-0", 1, {}, **owned_by("Job", "paused", job.uid)).run(1).exit(5)
        job.patch(5, spec={"suspend": True})
        Pod(h, 1, "team", "step-0", 1, {}, **owned_by("Workflow", "steps")).run(1).exit(5)
        Pod(h, 6, "team", "step-1", 1, {}, **owned_by("Workflow", "steps")).run(6).delete(10, 300)
        assert waits(h)[0] == {"team/paused": "it is suspended", "team/steps": UNKNOWN}

    def test_a_suspended_one_is_owed_nothing_by_volcano(self, v):
        job = Thing(v, 1, "Job", "team", "paused", spec={"parallelism": 1, "suspend": True})
        job.group = "batch"
        metadata = owned_by("Job", "paused", job.uid)
        Thing(v, 1, "PodGroup", "team", "paused", metadata=metadata, status={"phase": "Inqueue"})
        assert waits(v)[0] == {"team/paused": "it is suspended"}

    def test_on_a_users_cluster_none_is_examined(self, h, monkeypatch):
        monkeypatch.setattr("stormgpu.judge.database.prefix_of", lambda run_id: "storm")
        h.manifest["cluster"] = UsersCluster(site=Site(context="c"), server="", identity="", nodes=["n0"])
        h.waiting("ours", 1)
        Pod(h, 1, "team", "theirs", 1, {}).unschedulable(1)
        result = h.only("no_stuck_jobs")
        assert (result.examined, column(result, "job")) == (1, ["ours"])


@pytest.mark.parametrize(
    ("healed_s", "within", "expected"), [(89, 10, "fail"), (91, 10, "inconclusive"), (94, 3, "inconclusive")]
)
def test_a_job_is_stuck_only_once_an_outage_is_over_and_a_leader_could_have_been_elected(h, healed_s, within, expected):
    h.fault("controller-kill", "kube-scheduler-0", 80, healed_s)
    h.waiting("x")
    assert outcome(h.only("no_stuck_jobs", within=within)) == expected


@pytest.mark.parametrize(
    ("queued_s", "ended", "expected"),
    [(95, "timeout", "inconclusive"), (80, "timeout", "fail"), (95, "settled", "fail")],
)
def test_a_job_is_not_forgotten_while_a_backlog_is_still_being_queued(k, queued_s, ended, expected):
    k.queue("a", 0, borrow=0)
    Job.appear(k.job("behind", 20, sent=False).request(20), 20)
    k.job("ahead", 10, sent=False).request(10).appear(queued_s)
    k.manifest["ended"] = ended
    assert k.only("no_stuck_jobs").verdict == expected


@pytest.mark.parametrize(("due", "busy", "expected"), [(10, 0.9, "inconclusive"), (10, 0.5, "fail"), (94, 0.9, "fail")])
def test_a_backlog_on_a_saturated_machine_delays_pods_too(k, due, busy, expected):
    k.queue("a", 1, borrow=0)
    k.job("admitted", 5).workload.reserve(50).admit(50)
    k.job("late", due, sent=False).request(due).appear(95)
    k.manifest |= {"ended": "timeout", "cpu_busy": busy}
    assert k.only("no_stuck_jobs").verdict == expected
