"""What tenants and classes held, waited for and spent."""

from stormgpu.spec.classes import WorkloadClass
from tests.judge.history import Pod, column


def test_tenants_waits_and_holdings_are_of_jobs_that_are_planned_or_want_gpus(h):
    # With a fault, jobs that are in no plan are looked for.
    h.fault("partition", "n1", 90, 95)
    h.ran("at-once", until=36, gpus=4)
    h.ran("later", 10, start=20, until=56, gpus=2)
    h.ran("no-gpu", 10, start=15, gpus=0, tenant="b")
    h.job("unsent", sent=False, tenant="c")
    Pod(h, 30, "default", "train", 1, {}).run(64)
    Pod(h, 30, "default", "web", 0, {}).run(80)
    waits, usage, levels = h.sql(
        "SELECT tenant, gpus, from_s, to_s FROM tenant_waits ORDER BY tenant",
        "SELECT tenant, jobs, started, gpu_hours, peak_gpus, wait_max_s FROM tenant_usage",
        "SELECT from_s, to_s, pods, gpus FROM allocation WHERE tenant = 'a' ORDER BY from_s",
    )
    assert waits == [("(others)", 1, 30, 64), ("a", 2, 10, 20), ("b", 0, 10, 15)]
    assert usage == [
        ("(others)", 1, 1, 0.01, 1, 34),
        ("a", 2, 2, 0.06, 6, 10),
        ("b", 1, 1, 0, 0, 5),
        ("c", 1, 0, 0, 0, None),
    ]
    assert levels == [(0, 20, 1, 4), (20, 36, 2, 6), (36, 56, 1, 2), (56, 100, 0, 0)]


def test_a_class_counts_all_its_jobs_and_those_that_succeeded(h):
    h.profile["classes"] = {"a": WorkloadClass()}
    h.ran("done", until=10)
    h.ran("running")
    h.job("unsent", sent=False)
    assert h.sql("SELECT class, jobs, succeeded FROM classes") == [("a", 3, 1)]


def test_cost_is_of_the_classes_that_have_a_price_and_used_gpus(h):
    h.profile["classes"] = {"a": WorkloadClass(price=1), "free": WorkloadClass(), "unused": WorkloadClass(price=1)}
    h.manifest["ended"] = "timeout"
    h.ran("done", until=10)
    h.ran("goes-on", tenant="free")
    every, unused = h.only("cost", max=10), h.only("cost", max=10, tenant="unused")
    assert (every.verdict, every.examined, unused.verdict) == ("pass", 1, "inconclusive")


def test_an_endless_job_leaves_no_doubt_of_the_cost_of_a_run_that_ended_as_planned(h):
    h.profile["classes"] = {"a": WorkloadClass(price=1)}
    h.ran("endless")
    assert h.only("cost", max=100).verdict == "pass"


def test_a_job_counts_as_running_from_its_last_pods_start_to_its_first_pods_end(h):
    gang = h.job("gang", pods=2)
    gang.pod().run(1).exit(30)
    gang.pod().run(20)
    h.ran("too-early", 5, until=10)
    h.ran("beside", 22, until=25)
    h.ran("too-late", 40)
    assert column(h.only("jobs_running", max=1), "job", "running") == [("beside", 2)]
