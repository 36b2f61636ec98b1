"""When a job's work is done, for its deadline and for its pipeline."""

from tests.judge.history import column


def test_only_all_of_a_jobs_work_or_the_failure_that_was_planned_meets_a_deadline(h):
    half = h.job("half-done", pods=2, deadline_s=10)
    half.pod().run(1).exit(5)
    half.pod().run(1)
    h.job("no-pods", deadline_s=10)
    h.job("failed", deadline_s=10).fail(5).pod().run(1).exit(5, 1)
    h.job("failed-as-planned", deadline_s=10, fails=True).fail(5).pod().run(1).exit(5, 1)
    h.job("killed-before-it-could-fail", deadline_s=10, fails=True).fail(5).pod().run(1).exit(5, 143)
    assert dict(h.sql("SELECT job, met FROM deadlines")) == {
        "half-done": False,
        "no-pods": False,
        "failed": False,
        "failed-as-planned": True,
        "killed-before-it-could-fail": False,
    }


def test_a_pipeline_begins_with_its_first_job_though_later_stages_were_never_due(h):
    h.job("first", 10, fails=True).fail(14).pod().run(10).exit(14, 1)
    h.job("second", sent=False, after_jobs=["first"])
    h.job("third", sent=False, after_jobs=["second"])
    assert h.sql("SELECT pipeline, began_s, finished_s, end_to_end_s FROM pipelines") == [("third", 10, None, 90)]


def test_a_slow_pipeline_is_named_only_if_the_statistic_is_over_its_limit(h):
    h.ran("first", until=4)
    h.ran("quick", 4, until=10, after_jobs=["first"])
    h.ran("slow", 4, until=30, after_jobs=["first"])
    assert [column(h.only("pipeline_time", mean=limit), "pipeline") for limit in (20, 19)] == [[], ["slow"]]
