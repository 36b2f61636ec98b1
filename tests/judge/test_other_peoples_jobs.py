"""Jobs that are in no plan: which objects make up one, and when it waits."""

import pytest

from tests.judge.history import Pod, Thing, asking
from tests.judge.night import Night, clock, owned_by

JOBS = "SELECT job, kind, (SELECT list(pod ORDER BY pod) FROM pods p WHERE p.job = j.job) FROM jobs j ORDER BY job"
WAITS = "SELECT job, first, from_s, to_s FROM waits ORDER BY job, from_s"


@pytest.fixture
def night(tmp_path):
    return Night(tmp_path / "night")


def in_group(name):
    return {"annotations": {"scheduling.k8s.io/group-name": name}}


class TestMembers:
    def test_pods_belong_to_their_topmost_owner_below_any_cronjob_or_node(self, night):
        night.thing(0, "Owner", "serve-v1", "Deployment/serve")
        night.thing(0, "Owner", "serve-v2", "Deployment/serve")
        night.thing(0, "Owner", "scaled-to-nothing", "Deployment/unused")
        night.pod(1, "old", owner="ReplicaSet/serve-v1")
        night.pod(2, "new", owner="ReplicaSet/serve-v2")
        night.thing(1, "Job", "backup-7", "CronJob/backup")
        night.pod(1, "copy", owner="Job/backup-7")
        night.thing(1, "ResourceQuota", "no-job")
        night.pod(1, "static", owner="Node/n0")
        assert night.sql(JOBS) == [
            ("ml/backup-7", "Job", ["copy"]),
            ("ml/serve", "Deployment", ["new", "old"]),
            ("ml/static", "Pod", ["static"]),
        ]

    def test_only_the_job_at_the_top_says_how_it_ended(self, night):
        done = {"conditions": [{"type": "Complete", "status": "True"}]}
        night.thing(1, "Job", "alone").patch(5, status=done)
        night.pod(1, "a", owner="Job/alone").run(2).exit(4)
        night.thing(1, "Job", "step", "JobSet/set").patch(5, status=done)
        night.pod(1, "b", owner="Job/step").run(2).exit(4)
        night.pod(1, "c", owner="JobSet/set").run(2)
        assert night.sql("SELECT job, finished_s FROM jobs ORDER BY job") == [("ml/alone", 5), ("ml/set", None)]

    def test_what_kueue_queues_as_one_is_one_job(self, tmp_path):
        night = Night(tmp_path / "night", "kueue")
        for step in ("queued", "unqueued"):
            night.thing(1, "Job", step, "Workflow/flow")
            night.pod(2, f"{step}-0", owner=f"Job/{step}")
        night.thing(1, "Workload", "job-queued", "Job/queued")
        for pod in ("driver", "worker"):
            night.pod(1, pod, metadata={"labels": {"kueue.x-k8s.io/pod-group-name": "team"}})
        night.thing(2, "Workload", "team", metadata={"annotations": {"kueue.x-k8s.io/is-group-workload": "true"}})
        assert night.sql(JOBS, "SELECT workload, job FROM workloads ORDER BY ALL") == [
            [
                ("ml/flow", "Workflow", ["unqueued-0"]),
                ("ml/queued", "Job", ["queued-0"]),
                ("ml/team", "PodGroup", ["driver", "worker"]),
            ],
            [("job-queued", "ml/queued"), ("team", "ml/team")],
        ]

    def test_a_pod_joins_the_podgroup_of_that_name_in_its_namespace_unless_several_had_the_name(self, tmp_path):
        night = Night(tmp_path / "night", "volcano")
        night.thing(1, "PodGroup", "gang", "MPIJob/mpi")
        night.thing(1, "PodGroup", "gang#web", "SparkApplication/spark", namespace="web")
        night.pod(2, "rank", metadata=in_group("gang"))
        night.pod(2, "loner")
        night.pod(2, "executor", namespace="web", metadata=in_group("gang"))
        for at, owner in ((10, "TFJob/monday"), (30, "TFJob/tuesday")):
            night.thing(at, "PodGroup", f"daily#{at}", owner).gone(at + 10)
            night.pod(at, f"at-{at}", owner=owner, metadata=in_group("daily"))
        assert night.sql(JOBS) == [
            ("ml/loner", "Pod", ["loner"]),
            ("ml/monday", "TFJob", ["at-10"]),
            ("ml/mpi", "MPIJob", ["rank"]),
            ("ml/tuesday", "TFJob", ["at-30"]),
            ("web/spark", "SparkApplication", ["executor"]),
        ]

    def test_in_a_run_only_what_is_in_no_plan_and_came_before_the_end_is_someone_elses(self, k):
        k.queue("a", 8)
        k.edit(1, "create", "Job/extra")
        planned = k.job("planned")
        k.changes[-1][2]["metadata"] |= owned_by("Job/planned")
        planned.start(1)
        extra = Thing(k, 1, "Job", "storm-a", "extra")
        extra.uid = "extra"
        Thing(k, 1, "Workload", "storm-a", "job-extra", metadata=owned_by("Job/extra"))
        Pod(k, 2, "storm-a", "extra-0", 1, {}, **owned_by("Job/extra"))
        Thing(k, 101, "Job", "storm-a", "after-the-end")
        assert k.sql(JOBS, "SELECT job FROM workloads ORDER BY job", "SELECT job FROM job_objects ORDER BY job") == [
            [("planned", "Job", ["planned-0"]), ("storm-a/extra", "Job", ["extra-0"])],
            [("planned",), ("storm-a/extra",)],
            [("planned",), ("storm-a/extra",)],
        ]


class TestWaits:
    def test_a_pod_that_was_there_before_we_looked_had_waited_only_if_it_still_did(self, night):
        night.pod(0, "ran", born=-500).run(0)
        night.pod(0, "waited", born=-500).run(20)
        night.pod(0, "waits", born=-300)
        night.pod(10, "withdrawn").gone(30)
        night.pod(10, "at-once").run(10)
        assert night.sql(WAITS) == [
            ("ml/waited", True, -500, 20),
            ("ml/waits", True, -300, None),
            ("ml/withdrawn", True, 10, 30),
        ]

    def test_a_wait_is_the_first_only_if_the_job_has_neither_run_nor_waited_before(self, night):
        night.pod(0, "a", owner="StatefulSet/ran", born=-500).run(0).gone(10)
        night.pod(20, "b", owner="StatefulSet/ran").run(30)
        night.pod(10, "c", owner="StatefulSet/retried").gone(20)
        night.pod(40, "d", owner="StatefulSet/retried").run(50)
        assert night.sql(WAITS) == [
            ("ml/ran", False, 20, 30),
            ("ml/retried", True, 10, 20),
            ("ml/retried", False, 40, 50),
        ]

    def test_a_spare_pod_that_waits_is_no_wait_of_a_job_that_runs(self, night):
        night.pod(5, "a", owner="ReplicaSet/serve").run(10).gone(60)
        night.pod(20, "spare", owner="ReplicaSet/serve").run(70)
        night.pod(5, "b", owner="ReplicaSet/brief").run(10).exit(10.5)
        assert night.sql(WAITS) == [("ml/brief", True, 5, 10), ("ml/serve", True, 5, 10), ("ml/serve", False, 60, 70)]

    def test_a_job_waits_for_its_first_pod_from_when_it_is_not_suspended(self, night):
        def job(at, name, suspend=False, **status):
            spec = {"parallelism": 1, "suspend": suspend, "template": {"spec": asking(1)}}
            return night.thing(at, "Job", name, spec=spec, status=status)

        job(0, "blocked", startTime=clock(-20))
        job(0, "between-pods", startTime=clock(-20), failed=1)
        job(10, "suspended", suspend=True)
        job(10, "resumed", suspend=True).patch(30, spec={"suspend": False})
        night.pod(40, "a", owner="Job/resumed").run(45)
        assert night.sql(WAITS) == [("ml/blocked", True, -20, None), ("ml/resumed", True, 30, 45)]
