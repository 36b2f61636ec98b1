"""The checks that scenarios are built from, `requires`, and what actions and bypasses change for the others."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.profile import Check
from stormgpu.spec.site import Site
from tests.judge.history import History, check, column
from tests.judge.queues import KueueHistory

NEW = {
    "demand": {"min": 1},
    "preempted": {"min": 1},
    "gpus_held": {"max": 1},
    "arrival_order": {},
    "wait_ratio": {"max": 1},
    "preemption_graceful": {},
    "time_limit_kept": {},
    "metrics_scraped": {},
    "reports_agree": {},
    "usage_adds_up": {"max": 1},
    "installation": {"max": 1},
}


def required(name, **settings):
    return msgspec.structs.replace(check(name, **settings), premise=True)


def scraped(h, name, values, source="kube-scheduler-0", **labels):
    """One value a second, from second 0."""
    for at, value in enumerate(values):
        h.rows["metrics"].append((at, source, name, list(labels.items()), value))
        h.rows["requests"].append(("scrape", "Metric", source, 1, at, at, at, 200, "ok", ""))


def test_none_passes_on_an_empty_history(h):
    results = h.judge(*(check(name, **settings) for name, settings in NEW.items()))
    assert {name: results[name].verdict for name in NEW} == dict.fromkeys(NEW, "inconclusive")


class TestRequires:
    def test_what_is_met_changes_nothing(self, h):
        h.ran("x", 0, start=5, gpus=8)
        results = h.judge(required("demand", min=0.5), check("queue_wait", max=1))
        assert (results["demand"].verdict, results.verdict) == ("pass", "fail")

    @pytest.mark.parametrize("unmet", [required("preempted", min=1), Check(name="own", sql="FROM jobs", premise=True)])
    def test_what_is_not_met_leaves_every_threshold_in_doubt(self, h, unmet):
        h.ran("x", 0, start=5)
        results = h.judge(unmet, check("queue_wait", max=1), check("queue_wait", max=9))
        assert results.not_passed() == dict.fromkeys((unmet.name, "queue_wait", "queue_wait-2"), "inconclusive")

    def test_a_broken_invariant_still_fails(self, h):
        h.ran("x", gpus=8)
        h.ran("y", 1, gpus=8)
        assert h.judge(required("preempted", min=1)).not_passed()["gpu_overcommit"] == "fail"


def test_demand_counts_what_is_unfinished_as_a_job_arrives(h):
    h.quota(4)
    h.ran("gone", 0, until=1, gpus=8, tenant="b")
    h.ran("stays", 2, gpus=8, tenant="b")
    h.waiting("late", 3, gpus=4, load="late")
    limits = [{"min": 0.75}, {"min": 0.76}, {"min": 0.75, "load": "work"}, {"min": 1, "tenant": "a"}]
    results = h.judge(*(check("demand", **each) for each in limits))
    assert results.of("demand") == [("pass", 0.75), ("fail", 0.75), ("fail", 0.5), ("pass", 1)]


def test_preempted_counts_jobs(h):
    h.ran("victim", priority="low").pods[0].preempt(5)
    h.ran("bully", 5, priority="high")
    results = h.judge(check("preempted", min=1), check("preempted", min=2), check("preempted", min=1, priority="high"))
    assert results.of("preempted") == [("pass", 1), ("fail", 1), ("fail", 0)]


def test_gpus_held_leaves_out_a_pod_that_was_told_to_stop(h):
    h.ran("x", gpus=4).pods[0].delete(5)
    h.ran("y", 1, gpus=2)
    h.ran("z", 5, gpus=4, node="n1")
    results = h.judge(check("gpus_held", max=6), check("gpus_held", max=5))
    assert results.of("gpus_held") == [("pass", 6), ("fail", 6)]
    assert column(results["gpus_held-2"], "job") == ["y", "z"]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9), st.integers(1, 3)), min_size=1, max_size=6))
def test_gpus_held_is_the_peak_of_any_history(tmp_path_factory, jobs):
    h = History(tmp_path_factory.mktemp("peak") / "run", nodes={"n0": 64})
    for index, (start, length, gpus) in enumerate(jobs):
        h.ran(f"j{index}", start, until=start + length - 0.5, gpus=gpus)
    peak = max(sum(gpus for start, length, gpus in jobs if start <= at < start + length) for at in range(20))
    assert h.judge(check("gpus_held", max=64))["gpus_held"].measured == peak


@pytest.mark.parametrize(
    ("due", "start", "plan", "verdict"),
    [
        (2, 20, {}, "pass"),
        (2, 5, {}, "fail"),
        # Too close to tell: in their starts, and in their arrivals.
        (2, 8.5, {}, "inconclusive"),
        (0.5, 5, {}, "inconclusive"),
        (2, 5, {"gpus": 2}, "inconclusive"),
    ],
)
def test_arrival_order(h, due, start, plan, verdict):
    h.ran("first", 0, start=10)
    h.ran("second", due, start=start, **plan)
    result = h.judge(check("arrival_order"))["arrival_order"]
    assert (result.verdict, column(result, "job", "passed")) == (verdict, [("second", "first")] * (verdict == "fail"))


class TestWaitRatio:
    def test_against_another_load_or_tenant(self, h):
        h.ran("quiet", 0, start=2, load="quiet")
        h.ran("other", 0, start=0.1, load="other", tenant="b")
        h.ran("beside", 10, start=16, load="beside")
        limits = [(3, {"baseline_load": "quiet"}), (2.9, {"baseline_load": "quiet"}), (6, {"baseline_tenant": "b"})]
        limits += [(6, {"baseline_tenant": "b", "floor": 0.5}), (9, {"baseline_load": "beside"})]
        results = h.judge(*(check("wait_ratio", max=limit, load="beside", **options) for limit, options in limits))
        assert results.of("wait_ratio") == [("pass", 3), ("fail", 3), ("pass", 6), ("fail", 12), ("inconclusive", None)]

    def test_against_another_phase(self, h):
        h.fault("controller-kill", "kube-scheduler-0", 10, 20)
        h.ran("before", 0, start=2)
        h.ran("during", 12, start=22)
        h.ran("after", 30, start=38)
        results = h.judge(check("wait_ratio", max=4, phase="during", baseline_phase="before"))
        assert results.of("wait_ratio") == [("fail", 5)]

    def test_a_job_that_never_started_satisfies_no_limit(self, h):
        h.ran("quiet", 0, start=2, load="quiet")
        h.waiting("beside", 98, load="beside")
        results = h.judge(
            check("wait_ratio", max=4, load="beside"), check("wait_ratio", max=4, load="beside", baseline_load="quiet")
        )
        assert results.of("wait_ratio") == [("inconclusive", None), ("inconclusive", 1)]


@pytest.mark.parametrize(
    ("grace", "exits", "bound", "after", "problem"),
    [
        (30, 20, 20, "runs", ""),
        (30, 18.5, 20, "runs", ""),
        (29, 20, 20, "runs", "it got 29 s of its grace period of 30 s"),
        (30, 17, 20, "runs", "it was gone after 7.0 s, and needed 10.0 s"),
        (30, 20, 19, "runs", "its GPUs were given away before it had exited"),
        (30, 20, 20, "fails", "its job was not requeued"),
        (30, 20, 20, "waits", None),
    ],
)
def test_preemption_graceful(h, grace, exits, bound, after, problem):
    victim = h.ran("victim", gpus=8, priority="low", shutdown_s=10)
    victim.pods[0].disrupt(10, "PreemptionByScheduler").delete(10, grace).exit(exits, 143).gone(exits)
    h.ran("bully", 10, start=bound, until=30, gpus=8, priority="high")
    {"runs": lambda: victim.pod(30).run(31), "fails": lambda: victim.fail(21), "waits": lambda: victim.pod(30)}[after]()
    result = h.judge(check("preemption_graceful"))["preemption_graceful"]
    assert result.verdict == ("inconclusive" if problem is None else "fail" if problem else "pass")
    assert column(result, "problem") == ([problem] if problem else [])


def test_a_victim_that_had_not_begun_is_owed_no_grace(h):
    victim = h.job("victim", gpus=8, priority="low")
    victim.pod().bind(9).disrupt(10, "PreemptionByScheduler").delete(10, 0).run(10.5).exit(11, 137).gone(11)
    victim.pod(12).run(13)
    assert h.judge(check("preemption_graceful")).of("preemption_graceful") == [("pass", 0)]


@pytest.mark.parametrize(
    ("limit", "ends", "verdict"),
    [
        (10, 10, "pass"),
        (10, 12, "pass"),
        (10, 12.5, "fail"),
        (10, 7.5, "fail"),
        (10, None, "fail"),
        (99, None, "inconclusive"),
    ],
)
def test_time_limit_kept(h, limit, ends, verdict):
    job = h.ran("holder", time_limit_s=limit)
    if ends:
        job.fail(ends).pods[0].exit(ends, 143)
    assert h.judge(check("time_limit_kept"))["time_limit_kept"].verdict == verdict


def test_a_pod_that_was_never_bound_holds_nothing_past_the_time_limit(h):
    job = h.ran("holder", time_limit_s=20)
    job.fail(20).pods[0].exit(20, 143)
    job.pod(20)
    assert h.only("time_limit_kept").verdict == "pass"


@pytest.mark.parametrize(("failures", "verdict"), [(0, "pass"), (1, "pass"), (2, "fail")])
def test_metrics_scraped(h, failures, verdict):
    h.ran("x")
    scraped(h, "scheduler_pending_pods", [0] * 4)
    h.rows["requests"] += [("scrape", "Metric", "kube-scheduler-0", 1, 9, 9, 9, 403, "refused", "no")] * failures
    assert h.judge(check("metrics_scraped"))["metrics_scraped"].verdict == verdict


def test_on_a_users_cluster_a_series_that_no_url_gave_is_named(h):
    h.manifest["cluster"] = UsersCluster(site=Site(context="c"), server="", identity="")
    h.ran("x")
    scraped(h, "scheduler_pending_pods", [0])
    result = h.judge(check("metrics_scraped"))["metrics_scraped"]
    assert (result.verdict, result.reason) == ("inconclusive", "no URL gave kube_pod_resource_request")


class TestReportsAgree:
    @pytest.mark.parametrize(("lag", "verdict"), [(0, "pass"), (4, "pass"), (5, "fail"), (99, "fail")])
    def test_pending_may_lag_by_the_limit(self, h, lag, verdict):
        h.ran("x", 5, start=25)
        scraped(h, "scheduler_pending_pods", [float(5 + lag <= at < 25 + lag) for at in range(40)])
        assert h.judge(check("reports_agree", measure="pending"))["reports_agree"].verdict == verdict

    def test_silence_is_no_evidence_of_a_queue_that_was_never_long(self, h):
        h.ran("x", 5, start=6)
        scraped(h, "scheduler_pending_pods", [0] * 40)
        assert h.judge(check("reports_agree", measure="pending"))["reports_agree"].verdict == "inconclusive"

    def test_gpus_by_tenant_from_metrics_and_from_status(self, h):
        h.quota(8, used=3)
        h.ran("x", gpus=2)
        about = {"namespace": "storm-a", "resource": "nvidia.com/gpu"}
        scraped(h, "kube_pod_resource_request", [2] * 40, node="n0", **about)
        scraped(h, "kube_pod_resource_request", [4] * 40, node="", **about)
        results = h.judge(check("reports_agree"), check("reports_agree", source="status"))
        assert [verdict for verdict, _ in results.of("reports_agree")] == ["pass", "fail"]
        assert column(results["reports_agree-2"], "tenant", "reported", "most")[0] == ("a", 3, 2)

    def test_a_follower_that_knows_nothing_and_a_strangers_queue_are_left_out(self, tmp_path):
        h = KueueHistory(tmp_path / "run")
        h.job("x")
        scraped(h, "kueue_pending_workloads", [1], "kueue-0", cluster_queue="storm-a")
        scraped(h, "kueue_pending_workloads", [0], "kueue-1", cluster_queue="storm-a")
        scraped(h, "kueue_pending_workloads", [7], "kueue-0", cluster_queue="theirs")
        assert h.sql("SELECT value FROM reported WHERE measure = 'pending'") == [(1,)]


def test_usage_adds_up(h):
    h.quota(8)
    h.quota(8, used=2, at=10)
    h.quota(8, used=0, at=65)
    h.ran("x", 10, until=60, gpus=2)
    results = h.judge(check("usage_adds_up", max=0.1), check("usage_adds_up", max=0.09))
    assert results.of("usage_adds_up") == [("pass", 0.1), ("fail", 0.1)]


def test_installation(h):
    h.ran("x")
    h.manifest["installation"] = {"crds": 11, "webhooks": 0}
    limits = [(11, "crds"), (10, "crds"), (0, "webhooks"), (9, "controllers")]
    results = h.judge(*(check("installation", max=limit, item=item) for limit, item in limits))
    assert results.of("installation") == [("pass", 11), ("fail", 11), ("pass", 0), ("inconclusive", None)]


class TestOtherChecks:
    def test_only_the_job_that_an_operator_stopped_may_be_deleted(self, h):
        for name in ("chosen", "lost"):
            job = h.ran(name)
            job.object.gone(10)
            job.pods[0].delete(10).gone(11)
        h.fault("job-stop", "chosen", 10, 10)
        results = h.judge()
        assert column(results["jobs_accounted"], "job") == ["lost"]
        assert results["faults_landed"].verdict == "pass"

    def test_an_action_excuses_no_stuck_job(self, h):
        h.waiting("stuck")
        h.fault("quota-change", "a", 95, 95)
        assert h.judge()["no_stuck_jobs"].verdict == "fail"

    @pytest.mark.parametrize(("bypass", "verdict"), [("queue", "pass"), (None, "fail")])
    def test_a_job_that_bypasses_the_queue_needs_no_admission(self, tmp_path, bypass, verdict):
        h = KueueHistory(tmp_path / "run")
        h.job_type = History.job_type
        h.ran("outsider", until=5, bypass=bypass)
        assert h.judge().verdict == verdict

    @pytest.mark.parametrize(
        ("message", "verdict"), [("this priority was not granted", "pass"), ("no", "inconclusive")]
    )
    def test_a_priority_that_was_not_granted_is_a_decision(self, h, message, verdict):
        h.job("x", sent=False).request(0, "refused", 403, message)
        assert h.judge()["load_delivered"].verdict == verdict
