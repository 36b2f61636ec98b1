"""What became of the GPU time that jobs held, and what a checkpoint spares."""

import pytest

from stormgpu.spec import shipped
from stormgpu.spec.workload import Checkpoint, Load
from tests.judge.history import check, column

QUERIES = shipped.SCHEDULERS.parent / "queries"


def evicted_once(h, name="train", *, at=10, **plan):
    """It holds 2 GPUs from 0 until `at`, and from 50 until it is done at 80."""
    job = h.job(name, gpus=2, runtime_s=30, **plan)
    job.pod().run(0).preempt(at)
    job.pod(at).run(50).exit(80)
    return job.complete(80)


def saving(h, **times):
    h.profile["load"] = [Load(name="other"), Load(name="work", checkpoint=Checkpoint(**times))]


def test_undisturbed_work_is_all_good(h):
    h.ran("gang", pods=2, gpus=4, until=30, runtime_s=30)
    h.ran("bare", kind="Pod", due=5, until=10, runtime_s=5, node="n1")
    assert h.judge(check("goodput", min=1)).of("goodput") == [("pass", 1)]


def test_work_that_was_done_again_is_not(h):
    evicted_once(h)
    h.ran("clean", until=40, runtime_s=40, tenant="b")
    judged = h.judge(check("goodput", min=0.75, tenant="a"), check("goodput", min=0.76, tenant="a"))
    assert judged.of("goodput") == [("pass", 0.75), ("fail", 0.75)]
    assert column(judged["goodput-2"], "job", "held_gpu_s", "good_gpu_s") == [("train", 80, 60)]


def test_it_is_reported_for_each_tenant(h):
    h.manifest["ended"] = "timeout"
    evicted_once(h)
    h.ran("clean", until=40, runtime_s=40, tenant="b")
    h.ran("cut-off", due=90, runtime_s=40, tenant="b")
    assert h.sql("SELECT tenant, round(3600 * goodput_hours), goodput FROM tenant_usage") == [
        ("a", 60, 0.75),
        ("b", 40, 1),
    ]


def test_only_those_below_the_limit_are_named(h):
    evicted_once(h)
    h.ran("clean", until=40, runtime_s=40)
    assert column(h.judge(check("goodput", min=0.9))["goodput"], "job") == ["train"]


def test_a_pod_that_waits_for_its_gang_holds_gpus_for_nothing(h):
    job = h.job("gang", pods=2, runtime_s=10).complete(30)
    job.pod().run(0).exit(30)
    job.pod().run(20).exit(30)
    assert h.sql("SELECT held_gpu_s, good_gpu_s FROM job_goodput") == [(40, 20)]


def test_work_is_counted_once_and_for_no_longer_than_it_was_held(h):
    twice = h.job("twice", runtime_s=10).complete(30)
    twice.pod().run(0).exit(10)
    twice.pod(15).run(20).exit(30)
    h.ran("quick", until=4, runtime_s=10)
    assert h.sql("SELECT job, good_gpu_s FROM job_goodput ORDER BY job") == [("quick", 4), ("twice", 10)]


def test_a_job_that_failed_or_was_left_waiting_finished_nothing(h):
    h.job("fails", fails=True, runtime_s=10).fail(10).pod().run(0).exit(10, 1)
    h.job("left", runtime_s=50).pod().run(0).preempt(10)
    h.ran("done", until=20, runtime_s=20)
    assert h.judge(check("goodput", min=0.6)).of("goodput") == [("fail", 0.5)]


@pytest.mark.parametrize(
    ("least", "verdict"), [(0.3, "pass"), (0.31, "inconclusive"), (0.9, "inconclusive"), (0.91, "fail")]
)
def test_a_job_that_was_cut_off_may_yet_come_to_good_or_not(h, least, verdict):
    h.manifest["ended"] = "timeout"
    evicted_once(h)
    h.ran("cut-off", due=40, gpus=2, runtime_s=500)
    assert h.judge(check("goodput", min=least)).of("goodput") == [(verdict, 0.3)]


def test_a_job_whose_pods_are_done_counts_before_it_is_marked(h):
    h.manifest["ended"] = "timeout"
    h.job("not-marked-yet", runtime_s=99).pod().run(0).exit(99)
    half = h.job("half", pods=2, runtime_s=99)
    half.pod().run(0).exit(99)
    half.pod().run(0)
    assert h.sql("SELECT job, good_gpu_s FROM job_goodput ORDER BY job") == [("half", None), ("not-marked-yet", 99)]


def test_with_no_work_to_finish_there_is_no_evidence(h):
    h.ran("forever")
    h.ran("no-gpus", gpus=0, until=5, runtime_s=5)
    h.waiting("never-ran", runtime_s=5)
    result = h.judge(check("goodput", min=0))["goodput"]
    assert result.verdict == "inconclusive"
    assert [each.count for each in result.excused] == [1]


@pytest.mark.parametrize(("at", "lost"), [(3.5, 7), (4, 0), (11, 6)])
def test_an_eviction_loses_the_work_since_the_last_save(h, at, lost):
    saving(h, every_s=4, resume_s=3)
    evicted_once(h, at=at)
    assert h.sql((QUERIES / "preemption-cost.sql").read_text()) == [("a", 1, 1, lost)]


@pytest.mark.parametrize("stops", [[9], [9, 9], [9, 9.5, 10]])
def test_a_gang_goes_back_whole_and_once_however_many_pods_it_loses(h, stops):
    saving(h, every_s=5)
    job = h.job("gang", pods=3, gpus=2, runtime_s=60)
    for pod, at in zip([job.pod().run(start) for start in (0, 0, 1)], stops, strict=False):
        pod.preempt(at)
    assert h.sql((QUERIES / "preemption-cost.sql").read_text()) == [("a", 1, len(stops), 6 * 3)]


def test_a_fault_that_takes_one_node_of_a_gang_costs_the_work_of_all(h):
    saving(h, every_s=100)
    job = h.job("gang", pods=4, gpus=4, runtime_s=200)
    for node in ("n0", "n0", "n1", "n1"):
        pod = job.pod().run(0, node)
        if node == "n0":
            pod.exit(45, 137)
    h.fault("node-loss", "n0", 20, 45)
    assert h.judge(check("work_lost", max=319)).of("work_lost") == [("fail", 16 * 20)]


def test_only_a_job_that_has_saved_takes_time_to_resume(h):
    saving(h, every_s=4, resume_s=3)
    evicted_once(h, "saved", at=4)
    evicted_once(h, "unsaved", at=3)
    evicted_once(h, "other", load="other")
    assert h.sql("SELECT job, from_s, to_s FROM saves ORDER BY ALL") == [
        ("saved", 0, 4),
        ("saved", 53, 80),
        ("unsaved", 0, 3),
        ("unsaved", 50, 80),
    ]


@pytest.mark.parametrize(("simulated", "lost"), [(True, 2 * 3), (False, 2 * 23)])
def test_a_fault_loses_no_saved_work_on_simulated_nodes(h, simulated, lost):
    saving(h, every_s=10)
    h.manifest["simulated_nodes"] = simulated
    job = h.job("train", gpus=2, runtime_s=60)
    job.pod().run(0).exit(45, 137)
    h.fault("node-loss", "n0", 23, 45)
    assert h.sql("SELECT lost_gpu_s FROM displaced") == [(lost,)]
