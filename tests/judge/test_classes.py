"""The views and checks of workload classes, deadlines and pipelines."""

from stormgpu.spec.classes import WorkloadClass
from tests.judge.history import check, column
from tests.judge.queues import VolcanoHistory
from tests.program import stormgpu


def test_deadlines_count_from_when_a_job_was_due(h):
    h.ran("in-time", due=5, until=15, deadline_s=10)
    h.ran("late", due=5, until=15.1, deadline_s=10)
    h.ran("never", due=5, deadline_s=10)
    planned = h.job("planned-to-fail", deadline_s=10, fails=True).fail(5)
    planned.pod().run(0).exit(5, 1)
    h.ran("no-deadline", until=90)
    judged = h.judge(check("deadlines_met", min=0.5), check("deadlines_met", min=0.51))
    assert judged.of("deadlines_met") == [("pass", 0.5), ("fail", 0.5)]
    assert column(judged["deadlines_met-2"], "job") == ["late", "never"]


def test_a_job_that_still_had_time_has_neither_met_nor_missed_it(h):
    h.manifest["ended"] = "timeout"
    h.ran("cut-off", due=95, deadline_s=10)
    assert h.judge(check("deadlines_met", min=1))["deadlines_met"].verdict == "inconclusive"


def test_a_gang_is_one_running_job_while_it_is_whole(h):
    h.ran("gang", pods=3, until=10)
    h.ran("beside", due=5, until=20)
    h.ran("after", due=10, until=20)
    h.job("half", pods=2).pod().run(1)
    judged = h.judge(check("jobs_running", max=2), check("jobs_running", max=1))
    assert judged.of("jobs_running") == [("pass", 2), ("fail", 2)]


def test_cost_is_the_gpu_time_of_each_class_at_its_price(h):
    h.profile["classes"] = {"a": WorkloadClass(price=0.5, budget=30), "b": WorkloadClass(price=2), "c": WorkloadClass()}
    h.ran("one", gpus=4, until=10, deadline_s=5)
    h.ran("two", gpus=1, due=10, start=12, until=32, deadline_s=30)
    h.ran("three", tenant="b", until=5)
    judged = h.judge(check("cost", max=30, tenant="a"), check("cost", max=29.9, tenant="a"), check("cost", max=40))
    assert judged.of("cost") == [("pass", 30), ("fail", 30), ("pass", 40)]
    keys = "class", "jobs", "wait_max_s", "deadline_hit_ratio", "gpu_seconds", "cost"
    assert [tuple(row[key] for key in keys) for row in judged.result.tables["Classes"]] == [
        ("a", 2, 2, 0.5, 60, 30),
        ("b", 1, 0, None, 5, 10),
        ("c", 0, None, None, 0, None),
    ]


def test_the_cost_of_a_run_that_was_cut_off_is_a_lower_bound(h):
    h.profile["classes"], h.manifest["ended"] = {"a": WorkloadClass(price=1)}, "timeout"
    h.ran("endless")
    assert h.judge(check("cost", max=200), check("cost", max=99)).of("cost") == [("inconclusive", 100), ("fail", 100)]


def test_nothing_to_examine_is_no_pass(h):
    checks = check("deadlines_met", min=0), check("jobs_running", max=1), check("cost", max=1)
    h.waiting("too-large", gpus=9)
    judged = h.judge(*checks, check("pipeline_time", max=1))
    verdicts = [judged[name].verdict for name in ("deadlines_met", "jobs_running", "cost", "pipeline_time")]
    assert verdicts == ["inconclusive"] * 4


def test_a_job_behind_a_limit_on_concurrency_is_not_stuck(h):
    h.quota(8).patch(0, status={"hard": {"pods": "1"}, "used": {"pods": "1"}})
    h.ran("first")
    h.job("second")
    h.ran("other", tenant="b")
    assert h.judge().verdict == "pass"


def test_a_job_with_room_under_its_concurrency_is_stuck(h):
    h.profile["classes"] = {"a": WorkloadClass(concurrency=2)}
    h.ran("first")
    h.waiting("second")
    assert column(h.judge()["no_stuck_jobs"], "job") == ["second"]


def test_a_class_whose_jobs_are_over_holds_none_back_in_a_queue(tmp_path):
    h = VolcanoHistory(tmp_path / "run")
    h.profile["classes"] = {"a": WorkloadClass(concurrency=1)}
    h.job("first").enqueue().complete(80).pod().run(1).exit(80)
    h.job("second").enqueue().pod().unschedulable(1)
    assert column(h.judge()["no_stuck_jobs"], "job") == ["second"]


def test_a_deadline_is_met_by_the_pods_however_late_the_job_is_marked(h):
    h.job("marked-late", deadline_s=5).complete(6).pod().run(1).exit(5)
    h.job("not-marked-yet", deadline_s=99.5).pod().run(1).exit(99.4)
    assert h.judge(check("deadlines_met", min=1)).of("deadlines_met") == [("pass", 1)]


def test_stages_behind_a_failure_have_no_deadline(h):
    h.job("first", load="first", fails=True, deadline_s=5).fail(4).pod().run(0).exit(4, 1)
    h.job("second", load="second", sent=False, after_loads=["first"], deadline_s=5)
    h.job("third", sent=False, after_jobs=["second"], deadline_s=5)
    assert h.sql("SELECT job, met FROM deadlines") == [("first", True)]


def test_a_stage_that_is_not_yet_due_has_neither_met_nor_missed_its_deadline(h):
    h.ran("first", load="first")
    h.job("second", sent=False, after_loads=["first"], deadline_s=5)
    assert h.judge(check("deadlines_met", min=1))["deadlines_met"].verdict == "inconclusive"


def test_the_critical_path_follows_what_finished_last(h):
    h.ran("ingest-0", load="ingest", due=1, until=4)
    h.ran("ingest-1", load="ingest", due=2, until=9)
    for index, until in enumerate((20, 15)):
        h.ran(f"train-{index}", load="train", due=9, start=10, until=until, after_loads=["ingest"])
        h.ran(f"serve-{index}", load="serve", due=until, until=until + 2, after_jobs=[f"train-{index}"])
    pipelines, path = h.sql(
        "SELECT pipeline, began_s, end_to_end_s FROM pipelines ORDER BY 1",
        "SELECT job, wait_s, run_s FROM critical_path WHERE pipeline = 'serve-0' ORDER BY step",
    )
    assert pipelines == [("serve-0", 1, 21), ("serve-1", 1, 16)]
    assert path == [("ingest-1", 0, 7), ("train-0", 1, 10), ("serve-0", 0, 2)]


def test_pipeline_time(h):
    h.ran("first", load="first", due=1, until=4)
    h.ran("second", due=4, until=11, after_loads=["first"])
    judged = h.judge(check("pipeline_time", max=10), check("pipeline_time", max=9.9))
    assert judged.of("pipeline_time") == [("pass", 10), ("fail", 10)]


def test_a_stage_behind_a_failure_was_never_due(h):
    h.job("first", load="first", fails=True).fail(4).pod().run(0).exit(4, 1)
    h.job("second", sent=False, after_loads=["first"])
    judged = h.judge(check("pipeline_time", max=200), check("pipeline_time", max=50))
    assert judged["load_delivered"].verdict == "pass"
    assert judged.of("pipeline_time") == [("inconclusive", 100), ("fail", 100)]


def test_explain_names_the_stage_that_failed(h):
    h.job("first", load="first", fails=True).fail(4)
    h.job("second", sent=False, after_loads=["first"])
    assert "it waits for first, which did not succeed" in stormgpu("explain", h.save(), "second").stdout


def test_a_stage_that_was_due_and_not_sent_was_not_delivered(h):
    h.ran("first", load="first", until=4)
    h.job("second", sent=False, after_loads=["first"])
    assert column(h.judge()["load_delivered"], "job") == ["second"]
