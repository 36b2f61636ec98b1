"""Which pods a fault took, what they had done, and how their jobs came back."""

from tests.judge.history import Node, column


def displaced(h):
    return {pod: (fault, lost) for pod, fault, lost in h.sql("SELECT pod, fault, lost_gpu_s FROM displaced")}


def on_n1(h, name, at=2, **plan):
    return h.job(name, at, **plan).pod().run(at, "n1")


class TestDisplaced:
    def test_a_lost_node_takes_what_ran_on_it_however_late_that_is_noticed(self, h):
        h.fault("node-loss", "n1", 10, 40)
        on_n1(h, "noticed").evict(17)
        on_n1(h, "noticed-late").exit(60, 137)
        on_n1(h, "never-noticed")
        on_n1(h, "gone-before").evict(8)
        h.job("bound-meanwhile", 12).pod().bind(12, "n1").evict(17)
        h.job("starts-on-its-return", 12).pod().bind(12, "n1").run(40, "n1")
        h.job("starts-and-crashes-later", 12).pod().bind(12, "n1").run(40, "n1").exit(60, 137)
        h.job("never-started", 12).pod().bind(12, "n1")
        on_n1(h, "came-after", 40.5).exit(41, 137)
        h.job("elsewhere", 2).pod().run(2).evict(17)
        assert displaced(h) == {
            "noticed-0": ("node-loss-1", 8),
            "noticed-late-0": ("node-loss-1", 8),
            "never-noticed-0": ("node-loss-1", 8),
            "bound-meanwhile-0": ("node-loss-1", 0),
        }

    def test_a_partition_takes_only_what_was_stopped_for_it_and_pods_work_until_then(self, h):
        h.fault("partition", "n1", 10, 40)
        on_n1(h, "evicted", gpus=2).evict(17)
        on_n1(h, "exits-with-1-when-evicted").evict(17).exit(40, 1)
        on_n1(h, "unharmed")
        on_n1(h, "crashes-long-after").exit(60, 137)
        on_n1(h, "succeeds").exit(20)
        on_n1(h, "fails-as-planned", fails=True).exit(20, 1)
        on_n1(h, "preempted").preempt(20)
        assert displaced(h) == {"evicted-0": ("partition-1", 30), "exits-with-1-when-evicted-0": ("partition-1", 15)}

    def test_a_pod_that_is_killed_is_blamed_on_that_and_not_on_a_fault_of_its_node(self, h):
        h.fault("partition", "n1", 5, 40)
        h.fault("pod-kill", "killed-0", 10, 10)
        on_n1(h, "killed").exit(20, 137)
        assert displaced(h) == {"killed-0": ("pod-kill-2", 18)}

    def test_a_node_that_is_drained_to_lose_it_keeps_its_pods_until_they_stop(self, h):
        h.fault("node-loss", "n1", 10, 40, method="drain")
        h.fault("node-loss", "n0", 10, 40, method="kubelet")
        on_n1(h, "drained").evict(12)
        h.job("cut-off", 2).pod().run(2).evict(17)
        h.ran("survives", 2)
        assert displaced(h) == {"drained-0": ("node-loss-1", 10), "cut-off-0": ("node-loss-2", 15)}


class TestRecoveries:
    def test_a_loss_is_detected_when_that_node_is_next_found_not_ready(self, h):
        h.fault("node-loss", "n1", 10, 40)
        h.nodes["n1"].down(0.5).up(1).offer(11, 7).down(16).up(40)
        Node(h, "bystander", 8).down(12)
        job = h.job("x", 2)
        job.pod().run(2, "n1").evict(19)
        job.pod(29).run(29)
        assert h.sql("SELECT detection_s, eviction_s, rescheduling_s FROM recoveries") == [(6, 3, 10)]

    def test_a_job_is_back_when_it_runs_again_or_succeeds(self, h):
        h.fault("node-drain", "n1", 10, 40)
        jobs = {name: h.job(name, 2) for name in ("runs-again", "succeeds", "fails", "waits")}
        for job in jobs.values():
            job.pod().run(2, "n1").evict(11)
        jobs["runs-again"].pod(21).run(21)
        jobs["succeeds"].complete(15)
        jobs["fails"].fail(16)
        on_n1(h, "bare", kind="Pod").evict(11)
        on_n1(h, "meant-to-fail", fails=True).evict(11)
        assert dict(h.sql("SELECT job, recovered_s FROM recoveries")) == {
            "runs-again": 21,
            "succeeds": 15,
            "fails": None,
            "waits": None,
        }

    def test_an_operators_stop_ends_only_the_wait_of_the_job_that_it_deleted(self, h):
        h.fault("node-drain", "n1", 10, 40)
        on_n1(h, "stopped").evict(11)
        h.fault("job-stop", "stopped", 20, 20)
        on_n1(h, "bystander").evict(11)
        h.fault("job-stop", "not-there-yet", 1, 1)
        on_n1(h, "not-there-yet").evict(11)
        assert h.sql("SELECT job, stopped_s, recovery_s FROM recoveries ORDER BY job") == [
            ("bystander", None, 90),
            ("not-there-yet", None, 90),
            ("stopped", 20, 10),
        ]

    def test_a_job_that_an_operator_deleted_before_the_fault_owes_no_recovery(self, h):
        deleted, kept = h.job("deleted", 2), h.job("kept", 2)
        h.edit(5, "delete", "Job/deleted", propagation="Orphan")
        deleted.object.gone(5)
        h.fault("node-loss", "n1", 10, 40)
        for job in (deleted, kept):
            job.pod().run(2, "n1").evict(17)
        kept.pod(27).run(27)
        result = h.only("recovery_time", max=20)
        assert (result.verdict, result.examined, result.measured) == ("pass", 1, 17)

    def test_only_the_recoveries_beyond_a_limit_that_was_broken_are_named(self, h):
        h.fault("node-drain", "n1", 10, 40)
        for name, back in {"quick": 20, "slow": 40}.items():
            job = h.job(name, 2)
            job.pod().run(2, "n1").evict(11)
            job.pod(back).run(back)
        assert column(h.only("recovery_time", max=25), "job", "recovery_s") == [("slow", 30)]
        assert h.only("recovery_time", mean=25).verdict == "pass"


def test_the_work_at_stake_is_that_of_the_selected_pods_that_ran_during_a_fault(h):
    h.fault("node-drain", "n1", 10, 20)
    on_n1(h, "lost").evict(12)
    on_n1(h, "of-another-tenant", tenant="b").evict(12)
    h.ran("unharmed", 2)
    h.ran("done-before", 2, until=5)
    h.ran("started-after", 30)
    result = h.only("work_lost", max=10, tenant="a")
    assert (result.verdict, result.examined, result.measured) == ("pass", 2, 10)
