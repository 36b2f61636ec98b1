"""What the views say of a job: its state and times, its object, its size, and the stages before it."""

from datetime import UTC, datetime

import pytest

from stormgpu.rundir.manifest import Recorded, UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import STARTED_AT, History, Pod, Thing, asking


def by_job(rows):
    return {job: tuple(rest) for job, *rest in rows}


def clock(t_s):
    return datetime.fromtimestamp(STARTED_AT + t_s, UTC).isoformat()


class Recording(History):
    """What is there at second 0 was listed."""

    def __init__(self, path):
        super().__init__(path)
        cluster = UsersCluster(site=Site(context="prod"), server="", identity="")
        self.manifest = {"cluster": cluster, "recording": Recorded(schedulers=["kube"]), "ended": "stopped"}

    def pod(self, at, kind, owner, gpus=1, uid=None):
        owners = [{"kind": kind, "name": owner, "uid": uid or owner}]
        return Pod(self, at, "ml", f"{owner}-{len(self.changes)}", gpus, {}, ownerReferences=owners)

    def _events(self):
        return ((*row[:7], row[7] or row[0] == 0, *row[8:]) for row in super()._events())


@pytest.fixture
def r(tmp_path):
    return Recording(tmp_path / "recording")


class TestPlanned:
    def test_each_state_has_its_times(self, h):
        h.job("unsent", 1, sent=False)
        h.job("unknown", 1, sent=False).request(1, "unknown", None).request(2, "refused", 429)
        h.job("refused", 1, sent=False).request(1, "refused", 403)
        h.job("accepted", 1, sent=False).request(1, "refused", 429).request(2)
        h.job("pending", 1, pods=2).pod(2).run(3)
        h.ran("running", 1, start=3)
        h.ran("succeeded", 1, start=3, until=9)
        h.ran("failed", 1, start=3).fail(9)
        h.ran("deleted", 1, start=3).object.gone(9)
        h.job("preempted", 1).pod(2).run(3).preempt(9)
        assert by_job(h.sql("SELECT job, state, submitted_s, admitted_s, started_s, finished_s FROM jobs")) == {
            "unsent": ("unsent", None, None, None, None),
            "unknown": ("unknown", None, None, None, None),
            "refused": ("refused", None, None, None, None),
            "accepted": ("pending", 2, None, None, None),
            "pending": ("pending", 1, None, None, None),
            "running": ("running", 1, 1, 3, None),
            "succeeded": ("succeeded", 1, 1, 3, 9),
            "failed": ("failed", 1, 1, 3, 9),
            "deleted": ("deleted", 1, 1, 3, 9),
            "preempted": ("pending", 1, 2, 3, None),
        }

    def test_bare_pods_end_their_job_once_all_have_ended(self, h):
        for name, codes in {"succeeded": (0, 0), "failed": (0, 1), "half-done": (0, None)}.items():
            job = h.job(name, kind="Pod", pods=2)
            for until, code in zip((5, 9), codes, strict=True):
                pod = job.pod().run(1)
                if code is not None:
                    pod.exit(until, code)
        h.job("deleted", kind="Pod").pod().run(1).gone(9)
        h.job("job-yet-to-say-so").pod().run(1).exit(9)
        assert by_job(h.sql("SELECT job, state, finished_s, uid IS NOT NULL FROM jobs")) == {
            "succeeded": ("succeeded", 9, True),
            "failed": ("failed", 9, True),
            "half-done": ("running", None, True),
            "deleted": ("deleted", 9, True),
            "job-yet-to-say-so": ("running", None, True),
        }

    def test_a_queue_says_when_it_admitted_and_how_often_it_preempted(self, k):
        victim = k.job("victim").start(5)
        urgent = k.job("urgent", 10)
        for at in (10, 30):
            victim.workload.preempt(at, urgent)
            victim.stop(at).start(at + 10)
        k.job("turned-down").workload.deactivate(7)
        assert by_job(k.sql("SELECT job, state, admitted_s, finished_s, preemptions FROM jobs")) == {
            "victim": ("running", 5, None, 2),
            "urgent": ("pending", None, None, 0),
            "turned-down": ("failed", None, 7, 0),
        }

    def test_a_job_runs_while_each_pod_that_it_needs_runs_or_has_succeeded(self, h):
        gang = h.job("gang", pods=2)
        gang.pod().run(1).exit(30)
        gang.pod().run(2).evict(10).gone(15)
        gang.pod(15).run(20).exit(40, 1)
        h.job("started-too-late").pod().bind(1).delete(2).run(3)
        h.job("never-seen-running").pod().bind(1).exit(5)
        assert h.sql("SELECT job, from_s, to_s FROM job_runs ORDER BY ALL") == [
            ("gang", 2, 10),
            ("gang", 20, 40),
            ("never-seen-running", 5, None),
        ]

    def test_a_stage_is_ready_once_the_last_that_it_needs_has_succeeded(self, h):
        h.ran("quick", load="first", until=5)
        h.ran("slow", load="first", until=9)
        h.job("broken", load="other").fail(3)
        h.ran("middle", 9, until=20, load="second", after_loads=["first"])
        h.job("last", sent=False, load="second", after_jobs=["quick", "middle"])
        h.job("blocked", sent=False, load="second", after_jobs=["slow", "broken"])
        stages, pipelines = h.sql("FROM stages", "SELECT pipeline FROM pipelines ORDER BY 1")
        assert by_job(stages) == {"middle": ("slow", 9), "last": ("middle", 20), "blocked": ("broken", None)}
        assert pipelines == [("blocked",), ("last",)]


class TestOtherPeoples:
    def test_one_with_no_object_ends_with_its_pods(self, r):
        r.pod(1, "Workflow", "succeeded").run(2).exit(5, 1)
        r.pod(6, "Workflow", "succeeded").run(7).exit(9)
        r.pod(1, "Workflow", "failed").run(2).exit(9, 1)
        r.pod(1, "Workflow", "deleted").run(2).gone(9)
        r.pod(1, "Workflow", "next-step").run(2).exit(5)
        r.pod(6, "Workflow", "next-step")
        job = Thing(r, 1, "Job", "ml", "job-deleted", spec={"parallelism": 1, "completions": 2}).gone(9)
        r.pod(1, "Job", job.name, uid=job.uid).run(2).exit(5)
        assert by_job(r.sql("SELECT job, state, finished_s FROM jobs")) == {
            "ml/succeeded": ("succeeded", 9),
            "ml/failed": ("failed", 9),
            "ml/deleted": ("deleted", 9),
            "ml/next-step": ("pending", None),
            "ml/job-deleted": ("deleted", 9),
        }

    def test_one_in_a_queue_ends_with_its_workload(self, r):
        r.manifest |= {"scheduler": "kueue", "recording": Recorded(schedulers=["kueue"])}
        finished = {"conditions": [{"type": "Finished", "status": "True"}]}
        for name in ("finished", "between-pods"):
            owners = [{"kind": "RayJob", "name": name, "uid": name}]
            workload = Thing(r, 1, "Workload", "ml", name, metadata={"ownerReferences": owners}, spec={})
            r.pod(1, "RayJob", name).run(2).exit(5)
            if name == "finished":
                workload.patch(9, status=finished)
        assert dict(r.sql("SELECT job, finished_s FROM jobs")) == {"ml/finished": 9, "ml/between-pods": None}

    def test_one_that_has_gpus_runs_only_while_a_pod_with_gpus_does(self, r):
        r.pod(1, "RayCluster", "ray", gpus=0).run(2)
        r.pod(1, "RayCluster", "ray").run(10).exit(20)
        r.pod(1, "ReplicaSet", "web", gpus=0).run(3)
        assert by_job(r.sql("SELECT job, from_s, to_s FROM job_runs")) == {"ml/ray": (10, 20), "ml/web": (3, None)}

    def test_what_began_or_ended_before_the_recording_says_when(self, r):
        for name, at, start in (("old", 0, -50), ("bound-but-starting", 20, -5)):
            pod = r.pod(0, "ReplicaSet", name)
            r.changes[-1][2]["status"]["startTime"] = clock(start)
            pod.run(at)
        complete = {"conditions": [{"type": "Complete", "status": "True"}], "completionTime": clock(-30)}
        Thing(r, 0, "Job", "ml", "done", spec={"parallelism": 1}, status=complete)
        assert by_job(r.sql("SELECT job, admitted_s, started_s, finished_s FROM jobs")) == {
            "ml/old": (-50, -50, None),
            "ml/bound-but-starting": (0, 20, None),
            "ml/done": (None, None, -30),
        }

    def test_one_that_declares_nothing_is_as_large_as_it_was_at_once(self, r):
        r.pod(1, "RayCluster", "ray", gpus=0)
        r.pod(1, "RayCluster", "ray", gpus=4).gone(5)
        for _ in range(2):
            r.pod(10, "RayCluster", "ray", gpus=4)
        job = Thing(r, 1, "Job", "ml", "batch", spec={"parallelism": 3, "template": {"spec": asking(2)}})
        r.pod(1, "Job", job.name, gpus=2, uid=job.uid)
        sets, specs = r.sql(
            "SELECT job, pods, gpus, declared FROM pod_sets JOIN shapes USING (shape) ORDER BY ALL",
            "SELECT job, pods, gpus, mixed FROM job_specs",
        )
        assert sets == [("ml/batch", 3, 2, True), ("ml/ray", 1, 0, False), ("ml/ray", 2, 4, False)]
        assert by_job(specs) == {"ml/batch": (3, 6, False), "ml/ray": (3, 8, True)}


class TestSpecs:
    def test_what_was_seen_counts_and_the_plan_stands_in_for_the_rest(self, h):
        h.job("changed", pods=2, gpus=4, spec=asking(1))
        h.job("bare-changed", kind="Pod", gpus=4, spec=asking(1)).pod()
        h.job("unseen", pods=2, gpus=4, sent=False, priority="high")
        h.job("only-a-pod-seen", pods=2, gpus=4, sent=False).pod()
        h.job("no-gpus", gpus=0)
        assert by_job(h.sql("SELECT job, pods, gpus, accelerated, rank FROM job_specs")) == {
            "changed": (2, 2, True, 0),
            "bare-changed": (1, 1, True, 0),
            "unseen": (2, 8, True, 9),
            "only-a-pod-seen": (2, 8, True, 0),
            "no-gpus": (1, 0, False, 0),
        }

    def test_a_job_is_queued_if_it_has_a_workload_or_is_planned_to(self, k):
        k.job("raised", priority="low").workload.patch(10, spec={"priority": 5})
        k.job("unsent", sent=False)
        k.job("bypassing", kind="Pod", bypass="queue").pod()
        k.edit(1, "create", "Pod/stray")
        Pod(k, 1, "extra", "stray", 1, {})
        assert by_job(k.sql("SELECT job, queued, rank FROM job_specs")) == {
            "raised": (True, 5),
            "unsent": (True, 0),
            "bypassing": (False, 0),
            "extra/stray": (False, 0),
        }


class TestObjects:
    def test_a_job_that_wants_no_pods_is_suspended_and_no_smaller(self, h):
        h.job("shrunk", pods=4).object.patch(10, spec={"parallelism": 2})
        h.job("emptied", pods=4).object.patch(10, spec={"parallelism": 0})
        h.job("suspended", pods=4).object.patch(10, spec={"suspend": True})
        h.job("untouched", pods=4).object.patch(10, status={"active": 4})
        assert by_job(h.sql("SELECT job, pods, fewest_pods, suspended_s, changed_s FROM job_objects")) == {
            "shrunk": (2, 2, None, 10),
            "emptied": (0, 4, 10, 10),
            "suspended": (4, 4, 10, 10),
            "untouched": (4, 4, None, 0),
        }

    def test_its_progress_is_what_its_status_affirms(self, h):
        job = h.job("x", pods=6).object.patch(5, status={"succeeded": 0})
        job.patch(10, status={"succeeded": 1}).patch(20, status={"succeeded": 2, "failedIndexes": "0,3-4"})
        job.patch(30, status={"conditions": [{"type": "Failed", "status": "False"}]})
        assert h.sql(
            "SELECT counted[1].t_s, successes, given_up, remaining, remaining_s, failed_s FROM job_objects"
        ) == [(10, 2, 3, 1, 20, None)]

    def test_one_that_was_listed_says_whether_it_has_had_pods(self, r):
        for name, active in {"busy": 1, "blocked": 0}.items():
            Thing(r, 0, "Job", "ml", name, spec={"parallelism": 1}, status={"active": active})
        assert dict(r.sql("SELECT job, had_pods FROM job_objects")) == {"ml/busy": True, "ml/blocked": False}

    def test_a_gang_is_enlarged_only_if_its_minimum_ends_at_a_new_height(self, v):
        for name, minimums in {"raised": (4, 4), "lowered": (1, 1), "partly-undone": (4, 3), "same": (2, 2)}.items():
            job = v.job(name, pods=4, min_pods=2).object
            for at, least in zip((10, 20), minimums, strict=True):
                job.patch(at, spec={"minAvailable": least})
        assert v.sql("SELECT job, enlarged_s FROM job_objects WHERE enlarged_s IS NOT NULL") == [("raised", 10)]
