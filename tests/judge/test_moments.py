"""When jobs waited, and how jobs and nodes stood at one instant."""

from tests.judge.history import Node

LATER_WAITS = "SELECT job, from_s, to_s, wait_s FROM waits WHERE NOT first ORDER BY ALL"


def interrupted(h, name, at, **plan):
    job = h.ran(name, **plan)
    job.pods[0].preempt(at)
    return job


class TestWaits:
    def test_the_first_begins_when_a_job_that_was_sent_was_due(self, h):
        h.ran("started", 5, start=20)
        h.waiting("waiting", 10)
        h.job("refused", 20, sent=False).request(21, "refused", 403)
        h.job("unsent", 30, sent=False)
        assert h.sql("SELECT job, first, from_s, to_s, wait_s FROM waits ORDER BY job") == [
            ("refused", True, 20, None, 80),
            ("started", True, 5, 20, 15),
            ("waiting", True, 10, None, 90),
        ]

    def test_a_job_that_loses_a_pod_waits_again_only_if_it_is_owed_another(self, h):
        interrupted(h, "replaced", 10).pod(11).run(30)
        interrupted(h, "unreplaced", 10)
        interrupted(h, "bare", 10, kind="Pod")
        h.ran("meant-to-fail", fails=True).pods[0].exit(10, 1)
        interrupted(h, "done-anyway", 10).complete(12)
        assert h.sql(LATER_WAITS) == [("replaced", 10, 30, 20), ("unreplaced", 10, None, 90)]

    def test_a_job_that_an_operator_stopped_does_not_wait_unless_it_is_made_again(self, h):
        for name, lost_s in (("stopped", 21), ("lost-before", 10), ("made-again", 21)):
            job = interrupted(h, name, lost_s)
            h.fault("job-stop", name, 20, 20)
            job.object.gone(20)
        job.appear(30).pod(30).run(40)
        interrupted(h, "bystander", 21)
        assert h.sql(LATER_WAITS) == [
            ("bystander", 21, None, 79),
            ("lost-before", 10, None, 10),
            ("made-again", 21, 40, 19),
        ]


def test_a_node_at_an_instant_holds_the_gpu_pods_that_were_then_bound_to_it(h):
    h.ran("holds", 10, gpus=2)
    h.ran("ends-later", 10, until=60, gpus=3)
    h.ran("ended", 10, until=40)
    h.ran("bound-later", 10, start=60)
    h.ran("no-gpus", 10, gpus=0)
    h.nodes["n1"].down(30).up(70)
    Node(h, "joins-later", 8, at=60)
    assert h.sql("SELECT node, ready, held, free, jobs FROM cluster_at(50)", "FROM cluster_at(101)") == [
        [("n0", True, 5, 3, ["ends-later", "holds"]), ("n1", False, 0, 8, [])],
        [],
    ]


def test_the_jobs_at_an_instant_are_those_that_were_due_and_unfinished(h):
    h.ran("running", 10, start=20, until=60)
    h.ran("starts-later", 10, start=60)
    h.waiting("never-starts", 20)
    interrupted(h, "preempted", 45)
    interrupted(h, "preempted-later", 70)
    h.ran("finished", 10, until=40)
    h.ran("due-later", 60, start=65)
    assert h.sql("SELECT job, state, waited_s FROM jobs_at(50)", "FROM jobs_at(101)") == [
        [
            ("never-starts", "waiting", 30),
            ("preempted", "waiting", 5),
            ("preempted-later", "running", None),
            ("running", "running", None),
            ("starts-later", "waiting", 40),
        ],
        [],
    ]
