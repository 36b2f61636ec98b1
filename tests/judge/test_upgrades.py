"""upgrade_keeps_state, and what an upgrade excuses in other checks."""

import json

import pytest

from stormgpu.spec.classes import ClassWindow, WorkloadClass
from tests.judge.history import GPU
from tests.judge.victims import SATURATED, findings, oust

CHECK = "upgrade_keeps_state"
QUEUE = "ClusterQueue storm-a"


def upgrade(h, at=40, until=44, replicas=("kueue-0",), target="kueue", done=True):
    name = f"upgrade-{len(h.plan['faults']) + 1}"
    spec = {"fault": {"version": "v1", "to": "v2"}, "disturbs": ["process", "version"]}
    h.plan["faults"].append((at, name, "upgrade", target, 0, json.dumps(spec)))
    steps, each_s = [(at, "injected", replicas)], (until - at) / len(replicas)
    for nth, replica in enumerate(replicas):
        steps += [(at + nth * each_s, "stopping", [replica]), (at + (nth + 1) * each_s, "replaced", [replica])]
    steps += [(until, step, replicas) for step in (("confirmed", "healed", "restored") if done else ("missed",))]
    h.rows["fault_steps"] += [(t, name, step, list(whom), "") for t, step, whom in steps]


def said(h):
    """Of jobs. A story's queue reports no use unless it is told to."""
    return {name: words for name, words in findings(h.only(CHECK)).items() if not name.startswith("ClusterQueue")}


def of_queue(k):
    return findings(k.only(CHECK)).get(QUEUE)


def report(k, at, gpus):
    usage = [{"name": "gpu", "resources": [{"name": GPU, "total": str(gpus)}]}]
    k.members["ClusterQueue", "storm-a"].patch(at, status={"flavorsReservation": usage, "flavorsUsage": usage})


@pytest.fixture
def k(k):
    """A job of 2 GPUs runs throughout, and Kueue is upgraded from 40 to 44 s."""
    k.queue("a", 16, strict=True)
    k.job("steady", gpus=2).start(1)
    upgrade(k)
    return k


def test_jobs_that_run_on_or_finish_are_evidence(k):
    k.job("finishes").start(1).succeed(50)
    k.job("finishes-meanwhile").start(1).succeed(42)
    k.job("was-over").start(1).succeed(39)
    k.job("came-later", 45).start(45)
    result = k.only(CHECK)
    assert (result.verdict, result.examined) == ("pass", 2)


def test_an_upgrade_of_an_idle_cluster_shows_nothing(h):
    h.ran("early", until=10)
    upgrade(h)
    assert h.judge()[CHECK].verdict == "inconclusive"


def test_each_upgrade_needs_a_job_that_outlasts_it(h):
    h.ran("x", until=61)
    upgrade(h)
    upgrade(h, 60, 64)
    assert said(h) == {"upgrade-2": "unjudged: no job was there to run or wait through it"}


@pytest.mark.parametrize(
    ("until", "end", "expected"), [(None, 53, "inconclusive"), (None, 54, "pass"), (45, 47, "pass")]
)
def test_jobs_that_go_on_must_be_watched_for_long_enough(h, until, end, expected):
    h.ran("x", until=until)
    upgrade(h)
    h.end = end
    assert h.only(CHECK).verdict == expected


def test_one_that_did_not_get_through_shows_nothing(h):
    h.ran("steady")
    upgrade(h, done=False)
    results = h.judge()
    assert results["faults_landed"].verdict == results[CHECK].verdict == "inconclusive"


def test_it_is_left_out_of_a_run_with_no_upgrade(h):
    h.ran("steady")
    h.fault("controller-kill", "kube-scheduler-0", 10, 12)
    assert CHECK not in h.judge()


class TestPods:
    def test_a_pod_that_goes_from_its_start_until_the_new_leader_has_had_its_time(self, h):
        upgrade(h)
        for name, at in {"before": 39, "during": 41, "soon-after": 53, "long-after": 55}.items():
            h.ran(name).pods[0].delete(at).exit(at, 143)
        h.waiting("unbound").pods[0].gone(42)
        assert said(h) == {name: f"lost its pod {name}-0" for name in ("during", "soon-after", "unbound")}

    def test_each_loss_belongs_to_one_upgrade(self, h):
        upgrade(h)
        upgrade(h, 46, 50)
        h.ran("steady")
        h.ran("x").pods[0].gone(47)
        assert [row["fault"] for row in h.only(CHECK).rows] == ["upgrade-2"]

    def test_another_cause_must_bear_on_that_job_at_that_time(self, h):
        upgrade(h)
        names = "stopped stopped-later on-lost-node node-was-back timed-out has-time failed would-fail"
        plans = {"timed-out": {"time_limit_s": 42}, "has-time": {"time_limit_s": 60}}
        plans |= {name: {"fails": True} for name in ("failed", "would-fail")}
        for name in names.split():
            job = h.ran(name, node="n1" if name == "on-lost-node" else "n0", **plans.get(name, {}))
            job.pods[0].exit(42, 1 if name == "failed" else 137)
        h.fault("job-stop", "stopped", 42, 42)
        h.fault("job-stop", "stopped-later", 60, 60)
        h.fault("node-loss", "n1", 41, 50)
        h.fault("node-loss", "n0", 10, 20)
        assert said(h) == {
            "stopped": "excused: an operator had changed or deleted it",
            "on-lost-node": "excused: another fault had reached its pods",
            "timed-out": "excused: it reached its time limit",
            "failed": "excused: it was planned to fail",
        } | {name: f"lost its pod {name}-0" for name in ("stopped-later", "node-was-back", "has-time", "would-fail")}

    def test_a_spare_pod_goes_with_its_finished_job(self, h):
        upgrade(h)
        job = h.ran("x", until=45)
        job.pod(41).gone(45)
        assert said(h) == {}


class TestAdmissions:
    def test_one_that_is_cleared_or_evicted_is_lost(self, k):
        k.job("cleared").start(1).workload.release(45)
        k.job("evicted").start(1).workload.evict(45, "NodeFailures")
        k.job("later").start(1).workload.release(55)
        assert said(k) == {"cleared": "lost its admission", "evicted": "lost its admission: NodeFailures"}

    def test_a_preemption_is_for_another_check(self, k):
        oust(k.job("victim", priority="low").start(1), 45, k.job("urgent", 45, priority="high"))
        oust(earlier := k.job("earlier-victim", priority="low").start(1), 10, k.job("past", 10, priority="high"))
        earlier.start(20).workload.release(45)
        found = said(k)
        assert "preemption_justified" in found["victim"] and found["earlier-victim"] == "lost its admission"

    def test_only_a_job_that_was_not_ready_may_be_evicted_for_that(self, k):
        k.job("ready").start(1).workload.evict(45, "PodsReadyTimeout")
        k.job("unready", 20).workload.reserve(25).admit(25).evict(45, "PodsReadyTimeout")
        assert said(k) == {
            "ready": "lost its admission: PodsReadyTimeout",
            "unready": "excused: its pods were not ready in time",
        }

    @pytest.mark.parametrize(("at", "expected"), [(5, "lost its admission"), (43, "excused")])
    def test_an_edit_explains_only_what_follows_it_soon(self, k, at, expected):
        k.job("x").start(1).workload.release(45)
        k.edit(at, "patch", "Job/x", patch={"spec": {"parallelism": 2}})
        assert said(k)["x"].startswith(expected)

    @pytest.mark.parametrize(("at", "expected"), [(6, "lost its admission"), (32, "excused")])
    def test_an_outage_puts_off_what_an_edit_does_only_until_it_is_over(self, k, at, expected):
        k.fault("controller-kill", "kueue-0", 5, 8)
        k.job("x").start(1).workload.release(50)
        k.edit(at, "patch", "Job/x", patch={"spec": {"parallelism": 2}})
        assert said(k)["x"].startswith(expected)

    def test_succeeding_later_does_not_make_up_for_it(self, k):
        (job := k.job("x").start(1)).workload.release(45)
        job.succeed(90)
        assert said(k) == {"x": "lost its admission"}

    def test_a_job_that_had_failed_before_has_none_to_lose(self, k):
        (job := k.job("x").start(1)).pods[0].exit(10, 1)
        job.fail(10)
        job.workload.release(42)
        assert said(k) == {}

    def test_an_admission_check_may_take_it_back(self, k):
        k.job("revoked").start(1).workload.answer(45, "Retry").evict(45)
        k.job("revoked-long-ago").workload.answer(5, "Retry").reserve(10).admit(10).release(45)
        assert said(k) == {
            "revoked": "excused: an admission check had turned it away",
            "revoked-long-ago": "lost its admission",
        }


class TestPlaces:
    @pytest.mark.parametrize(
        ("later", "due", "started", "passed"),
        [
            ({}, 12, 50, True),
            ({}, 42, 50, True),
            ({}, 46, 50, True),
            ({}, 10.5, 50, False),
            ({}, 12, 59, False),
            ({}, 12, 30, False),
            ({"gpus": 2}, 12, 50, False),
            ({"priority": "high"}, 12, 50, False),
            ({"tenant": "b"}, 12, 50, False),
        ],
    )
    def test_only_an_equal_that_came_later_must_stay_behind(self, k, later, due, started, passed):
        k.queue("b", 8, strict=True)
        k.job("first", 10).start(60)
        k.job("second", due, **later).start(started)
        assert said(k) == ({"first": "was passed by second, which came later"} if passed else {})

    def test_a_queue_that_promises_no_order(self, k):
        k.queue("b", 8)
        k.job("first", 10, tenant="b")
        k.job("second", 12, tenant="b").start(50)
        assert said(k) == {"first": "excused: its queue promises no order"}

    def test_one_whose_workload_goes_or_that_was_waiting_again(self, k):
        k.job("deleted", 10).workload.gone(45)
        oust(again := k.job("again", gpus=3).start(1), 10, k.job("urgent", 10, gpus=4, priority="high").start(11))
        again.workload.deactivate(45)
        assert said(k) == dict.fromkeys(("deleted", "again"), "was taken out of line")

    def test_one_that_is_deactivated_or_ranked_anew(self, k):
        k.job("dropped", 10).workload.deactivate(45)
        k.job("dropped-later", 10, gpus=2).workload.deactivate(60)
        k.job("demoted", 10, gpus=3, priority="high").workload.patch(45, spec={"priority": 1})
        k.job("demoted-earlier", 10, gpus=4, priority="high").workload.patch(20, spec={"priority": 1})
        assert said(k) == {"dropped": "was taken out of line", "demoted": "had its priority changed"}


class TestQuota:
    @pytest.mark.parametrize(
        ("reports", "expected"),
        [
            ({1: 2}, None),
            ({1: 2, 43: 0, 53: 2}, None),
            ({1: 2, 43: 0, 55: 2}, f"reports 0 of {GPU} in use, where 2 is charged"),
            ({1: 2, 43: 4}, f"reports 4 of {GPU} in use, where 2 is charged"),
            ({1: 4}, "excused: it was as far off before the upgrade"),
        ],
    )
    def test_what_is_reported_meets_what_is_charged_again(self, k, reports, expected):
        for at, gpus in reports.items():
            report(k, at, gpus)
        assert of_queue(k) == expected

    def test_a_count_that_was_right_only_while_the_old_leader_kept_it(self, k):
        report(k, 1, 2)
        report(k, 45, 0)
        assert of_queue(k).startswith("reports 0")

    def test_too_little_time_or_too_busy_a_machine_leaves_it_open(self, k):
        report(k, 1, 2)
        report(k, 43, 0)
        k.manifest["cpu_busy"] = 0.9
        assert of_queue(k) == SATURATED

    @pytest.mark.parametrize(
        ("at", "expected"), [(46, "unjudged: another fault"), (70, "reports 0"), (10, "reports 0")]
    )
    def test_so_does_another_outage_in_the_time_that_it_had(self, k, at, expected):
        report(k, 1, 2)
        report(k, 43, 0)
        k.fault("controller-kill", "kueue-0", at, at + 4)
        assert of_queue(k).startswith(expected)

    def test_a_run_that_ends_soon_leaves_it_open(self, k):
        report(k, 1, 2)
        report(k, 43, 0)
        k.end = 50
        assert of_queue(k) == "unjudged: too little time followed the upgrade"

    @pytest.mark.parametrize(("changed", "expected"), [(None, "has another"), (42, "excused"), (10, "has another")])
    def test_a_limit_stays_unless_an_operator_changes_it_then(self, k, changed, expected):
        report(k, 1, 2)
        k.queue("a", 8, at=42, strict=True)
        if changed:
            k.fault("quota-change", "a", changed, changed)
        assert of_queue(k).startswith(expected)

    @pytest.mark.parametrize(("window", "expected"), [((42, 90), "excused"), ((5, 42), "excused"), ((5, 90), "has")])
    def test_the_windows_of_a_class_move_limits(self, k, window, expected):
        report(k, 1, 2)
        k.queue("a", 8, at=42, strict=True)
        k.profile["classes"] = {"a": WorkloadClass(windows=[ClassWindow(from_s=window[0], to_s=window[1])])}
        assert of_queue(k).startswith(expected)

    def test_like_jobs_are_charged_alike(self, k):
        k.job("same", 50, gpus=2).start(50)
        k.job("larger", 50, gpus=3).start(50)
        k.job("before", 5, gpus=4).start(5).succeed(6)
        cheaper = k.job("cheaper", 50, gpus=4)
        cheaper.gpus = 2
        cheaper.workload.reserve(50)
        assert said(k) == {"cheaper": "is charged otherwise than its like were before"}

    def test_jobs_that_may_be_admitted_in_part_need_not_be(self, k):
        k.job("before", 5, gpus=4, pods=2, min_pods=1).start(5).succeed(6)
        cheaper = k.job("cheaper", 50, gpus=4, pods=2, min_pods=1)
        cheaper.gpus = 1
        cheaper.workload.reserve(50)
        assert said(k) == {}


def test_each_replica_is_an_outage_of_its_own_component(h):
    upgrade(h, 40, 46, ("apiserver-0", "controller-manager-0", "kube-scheduler-0"), "kubernetes")
    h.rows["exits"] += [(44.5, "kube-scheduler", "kube-scheduler-0", 0), (20, "kube-scheduler", "kube-scheduler-0", 1)]
    assert h.sql("SELECT component, target, injected_s, over_s FROM fault_targets ORDER BY injected_s") == [
        ("apiserver", "apiserver-0", 40, 42),
        ("controller-manager", "controller-manager-0", 42, 44),
        ("kube-scheduler", "kube-scheduler-0", 44, 46),
    ]
    assert [row["t_s"] for row in h.only("lab_healthy").rows] == [20]
