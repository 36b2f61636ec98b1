"""Where pods are bound, and how work ends: taints, dead nodes, reruns, failures, admissions and leaks."""

import pytest

from tests.judge.history import column, outcome

TAINT = {"key": "repair", "effect": "NoSchedule"}
NOT_READY = {"conditions": [{"type": "Ready", "status": "False"}]}


class TestClosedNodes:
    @pytest.mark.parametrize(
        ("change", "closed_by"),
        [
            ({"spec": {"unschedulable": True}}, ["node.kubernetes.io/unschedulable"]),
            ({"spec": {"taints": [TAINT]}}, ["repair"]),
            ({"spec": {"taints": [TAINT | {"key": "tolerated"}]}}, []),
            ({"status": NOT_READY}, ["NotReady"]),
        ],
    )
    def test_a_binding_to_one_fails_even_during_a_drain(self, h, change, closed_by):
        h.fault("node-drain", "n1", 5, 80)
        h.nodes["n1"].patch(5, **change)
        h.ran("x", 65, node="n1", spec={"tolerations": [{"key": "tolerated", "operator": "Exists"}]})
        h.ran("elsewhere", 65)
        assert column(h.only("node_taints_respected"), "closed_by") == closed_by

    @pytest.mark.parametrize(("at", "expected"), [(11.9, "kept"), (12.1, "fail"), (47.9, "fail"), (48.1, "kept")])
    def test_the_watches_may_differ_by_their_skew(self, h, at, expected):
        h.nodes["n0"].patch(10, spec={"taints": [TAINT]}).patch(50, spec={"taints": []})
        h.ran("x", at)
        assert outcome(h.only("node_taints_respected")) == expected

    @pytest.mark.parametrize(
        ("fault", "keys", "expected"),
        [
            (("partition", "kube-scheduler-0", 5, 30), {}, "excused"),
            (("partition", "kube-scheduler-0", 15, 30), {}, "fail"),
            (("partition", "kube-scheduler-0", 5, 20), {}, "fail"),
            (("latency", "kube-scheduler-1", 5, 30), {}, "fail"),
            (("partition", "controller-manager-0", 5, 30), {}, "fail"),
            (("watch-delay", "kube-scheduler-0", 5, 30), {"resource": "pods"}, "fail"),
            (("request-hold", "kube-scheduler-0", 5, 30), {"resource": "pods"}, "excused"),
        ],
    )
    @pytest.mark.parametrize("name", ["node_taints_respected", "no_bind_to_dead_node"])
    def test_only_a_leader_that_could_not_hear_of_it_is_excused(self, h, name, fault, keys, expected):
        h.lead("kube-scheduler-0", 0, 40)
        h.fault(*fault, **keys)
        h.nodes["n0"].down(10)
        h.job("x", 30).pod().bind(30)
        assert outcome(h.only(name)) == expected

    @pytest.mark.parametrize(("until", "expected"), [(40, "excused"), (20, "fail")])
    def test_a_node_cannot_be_tainted_while_its_controller_is_down(self, h, until, expected):
        h.fault("controller-kill", "controller-manager-0", 5, until)
        h.nodes["n0"].patch(10, status=NOT_READY)
        h.ran("x", 30)
        assert outcome(h.only("node_taints_respected")) == expected


class TestReadyOnDeadNode:
    @pytest.mark.parametrize(("marked", "expected"), [(11, "kept"), (20, "kept"), (20.5, "fail"), (None, "fail")])
    def test_a_pod_is_marked_in_time(self, h, marked, expected):
        pod = h.job("x").pod().run(1).ready(1)
        h.job("elsewhere").pod().run(1, "n1").ready(1)
        h.nodes["n0"].down(10)
        if marked:
            pod.ready(marked, False)
        assert outcome(h.only("no_ready_on_dead_node")) == expected

    def test_a_node_that_returns_or_a_pod_that_is_evicted_ends_the_matter(self, h):
        h.job("x").pod().run(1).ready(1)
        h.nodes["n0"].down(10).up(19)
        h.job("y").pod().run(1, "n1").ready(1).evict(15)
        h.nodes["n1"].down(10)
        assert outcome(h.only("no_ready_on_dead_node")) == "kept"

    @pytest.mark.parametrize(
        ("fault", "expected"),
        [
            (("controller-manager-0", 9, 30), "excused"),
            (("controller-manager-0", 9, 12), "fail"),
            (("kube-scheduler-0", 9, 30), "fail"),
        ],
    )
    def test_only_an_outage_of_the_node_controller_excuses_it(self, h, fault, expected):
        h.fault("controller-kill", *fault)
        h.job("x").pod().run(1).ready(1).ready(35, False)
        h.nodes["n0"].down(10)
        assert outcome(h.only("no_ready_on_dead_node")) == expected


class TestRerun:
    @pytest.mark.parametrize(
        ("index", "code", "made", "expected"),
        [(0, 0, 6, "fail"), (1, 0, 6, "kept"), (0, 1, 6, "kept"), (0, 0, 4, "kept")],
    )
    def test_no_pod_is_made_for_an_index_that_has_succeeded(self, h, index, code, made, expected):
        job = h.job("x", pods=3)
        job.pod(index=2).run(1).exit(2)
        job.pod(index=0).run(1).exit(5, code)
        job.pod(made, index).run(made)
        assert outcome(h.only("no_rerun")) == expected

    @pytest.mark.parametrize(("done", "expected"), [(1, "kept"), (2, "fail")])
    def test_without_indexes_it_goes_by_the_count(self, h, done, expected):
        job = h.job("x", pods=2)
        for _ in range(done):
            job.pod().run(1).exit(5)
        job.pod(6)
        assert outcome(h.only("no_rerun")) == expected

    @pytest.mark.parametrize(("suspended", "expected"), [((6, 7), "excused"), ((20, 21), "fail"), (None, "fail")])
    def test_only_a_suspension_at_that_time_excuses_it(self, h, suspended, expected):
        job = h.job("x")
        done_s = 5 if suspended == (6, 7) else 50
        job.pod().run(1).exit(done_s).delete(done_s + 1).gone(done_s + 1)
        for at, state in zip(suspended or (), (True, False), strict=False):
            job.object.patch(at, spec={"suspend": state})
        job.pod(60)
        assert outcome(h.only("no_rerun")) == expected

    @pytest.mark.parametrize(("restarted", "expected"), [(6, "excused"), (50, "fail")])
    def test_a_job_that_is_restarted_whole_runs_everything_again(self, v, restarted, expected):
        job = v.job("x", pods=2).enqueue()
        job.pod(1, 0).run(1).exit(5).gone(7)
        job.object.patch(restarted, status={"retryCount": 1})
        job.pod(8, 0)
        assert outcome(v.only("no_rerun")) == expected

    @pytest.mark.parametrize(("by_operator", "expected"), [("x", "excused"), ("y", "fail")])
    def test_a_job_that_an_operator_makes_again_is_a_new_one(self, h, by_operator, expected):
        job = h.ran("x", until=5)
        job.object.gone(10)
        h.edit(20, "create", f"Job/{by_operator}")
        job.appear(20).pod(20).run(20).exit(25)
        job.complete(25)
        assert (outcome(h.only("jobs_accounted")), outcome(h.only("no_rerun"))) == (expected, "kept")

    def test_a_job_that_was_stopped_and_made_again_must_not_vanish(self, h):
        job = h.job("x")
        job.object.gone(10)
        h.fault("job-stop", "x", 10, 10)
        h.edit(20, "create", "Job/x")
        job.appear(20).object.gone(50)
        assert column(h.only("jobs_accounted"), "problem") == ["deleted before it finished"]


class TestFailure:
    @pytest.mark.parametrize(
        ("plan", "expected"),
        [({}, "fail"), ({"fails": True}, "excused"), ({"time_limit_s": 13}, "excused"), ({"time_limit_s": 14}, "fail")],
    )
    def test_a_job_fails_only_as_planned(self, h, plan, expected):
        h.job("x", **plan).fail(10).pod().run(1).exit(10, 137)
        h.ran("fine", until=5)
        assert outcome(h.only("no_unplanned_failure")) == expected

    @pytest.mark.parametrize(
        ("kind", "fault", "expected"),
        [
            ("Pod", ("gpu-failure", "n0", 9, 20), "excused"),
            ("Pod", ("pod-kill", "x", 10, 10), "excused"),
            ("Pod", ("gpu-failure", "n1", 9, 20), "fail"),
            ("Pod", ("gpu-failure", "n0", 30, 40), "fail"),
            ("Job", ("gpu-failure", "n0", 9, 20), "fail"),
        ],
    )
    def test_a_fault_excuses_only_a_job_that_it_hit_and_that_cannot_retry(self, h, kind, fault, expected):
        h.fault(*fault)
        job = h.job("x", kind=kind)
        job.pod().run(1).exit(10, 137)
        if kind == "Job":
            job.fail(10)
        assert outcome(h.only("no_unplanned_failure")) == expected

    @pytest.mark.parametrize(
        ("at", "target", "part", "expected"),
        [
            (5, "x", "spec", "excused"),
            (5, "x", "metadata", "fail"),
            (5, "y", "spec", "fail"),
            (50, "x", "spec", "fail"),
        ],
    )
    def test_only_an_earlier_change_of_the_job_itself_excuses_it(self, h, at, target, part, expected):
        h.edit(at, "patch", f"Job/{target}", patch={part: {"a": 1}})
        h.job("x").fail(10)
        assert outcome(h.only("no_unplanned_failure")) == expected

    @pytest.mark.parametrize(("answer", "expected"), [("Rejected", "excused"), ("Ready", "fail")])
    def test_a_job_is_deactivated_only_for_a_cause(self, k, answer, expected):
        k.job("x").workload.reserve(1).answer(2, answer).deactivate(2).evict(2).release(2)
        assert outcome(k.only("no_unplanned_failure")) == expected


@pytest.mark.parametrize(("failed", "expected"), [(51, "fail"), (80, "excused")])
def test_in_a_queue_a_time_limit_counts_from_admission(k, failed, expected):
    k.job("x", time_limit_s=30).start(50).fail(failed)
    assert outcome(k.only("no_unplanned_failure")) == expected


@pytest.mark.parametrize(("left", "expected"), [(4, "inconclusive"), (1, "kept")])
def test_a_job_that_ends_with_the_run_hides_no_older_leak_of_quota(h, left, expected):
    h.manifest["ended"] = "finished"
    h.quota(16)
    h.ran("leaked", 1, gpus=4, until=10)
    h.ran("last", 20, until=99.5)
    h.quota(16, left, 99.5)
    assert outcome(h.only("no_leaks")) == expected


@pytest.mark.parametrize(("lost", "expected"), [(12, "excused"), (90, "fail")])
def test_a_node_that_is_lost_long_after_a_pod_was_due_to_go_is_no_excuse(h, lost, expected):
    h.job("x").pod().run(1).delete(10, 5)
    h.fault("node-loss", "n0", lost)
    assert outcome(h.only("no_leaks")) == expected


class TestAdmission:
    @pytest.mark.parametrize(
        ("before", "expected"), [("evict", "kept"), ("deactivate", "kept"), ("finish", "kept"), (None, "fail")]
    )
    def test_it_is_lost_only_for_a_cause(self, k, before, expected):
        workload = k.job("x").start(1).workload
        if before:
            getattr(workload, before)(10)
        workload.release(10)
        k.job("held").workload.reserve(1).release(10)
        assert outcome(k.only("admission_kept")) == expected

    @pytest.mark.parametrize(("at", "target", "expected"), [(10, "x", "excused"), (5, "x", "fail"), (10, "y", "fail")])
    def test_an_operator_may_clear_it(self, k, at, target, expected):
        k.edit(at, "patch", f"Workload/{target}", patch={"status": {"admission": None}})
        k.job("x").start(1).workload.release(10)
        assert outcome(k.only("admission_kept")) == expected

    @pytest.mark.parametrize(
        ("stopped", "again", "expected"), [(14, None, "kept"), (16, None, "fail"), (80, 14, "kept"), (80, 16, "fail")]
    )
    def test_a_pod_stops_once_it_has_ended(self, k, stopped, again, expected):
        job = k.job("x").start(1)
        job.workload.evict(5).release(5)
        if again:
            job.workload.reserve(again).admit(again)
        job.pods[0].delete(stopped)
        assert outcome(k.only("pods_match_admission")) == expected

    @pytest.mark.parametrize(
        ("fault", "expected"),
        [
            (("controller-kill", "controller-manager-0", 4, 30), "excused"),
            (("controller-kill", "controller-manager-0", 4, 10), "fail"),
            (("controller-kill", "kube-scheduler-0", 4, 30), "fail"),
            (("node-drain", "n1", 4, 30), "fail"),
        ],
    )
    def test_only_an_outage_of_what_stops_pods_excuses_one(self, k, fault, expected):
        k.fault(*fault)
        job = k.job("x").start(1)
        job.workload.evict(5).release(5)
        job.pods[0].delete(35)
        assert outcome(k.only("pods_match_admission")) == expected

    @pytest.mark.parametrize(("pods", "expected"), [(1, "kept"), (4, "fail")])
    def test_a_job_has_no_more_pods_than_it_was_admitted_with(self, k, pods, expected):
        job = k.job("x", gpus=2, pods=4, min_pods=1)
        job.workload.reserve(1, pods=1).admit(1)
        for _ in range(pods):
            job.pod(1).run(1)
        assert outcome(k.only("pods_match_admission")) == expected

    @pytest.mark.parametrize(
        ("moved", "down", "expected"),
        [(91, None, "kept"), (40, None, "fail"), (40, "n0", "excused"), (40, "n1", "fail")],
    )
    def test_a_pod_runs_where_its_job_is_assigned(self, k, moved, down, expected):
        k.job("x").start(1, nodes=["n0"]).workload.reserve(moved, nodes=["n1"])
        if down:
            k.nodes[down].down(10)
        assert outcome(k.only("pods_match_admission")) == expected

    @pytest.mark.parametrize(("model", "expected"), [("H100", "kept"), ("T4", "fail")])
    def test_a_pod_runs_on_a_node_of_its_flavor(self, k, model, expected):
        k.flavor.patch(0, spec={"nodeLabels": {"nvidia.com/gpu.product": model}})
        k.job("x").start(5)
        assert outcome(k.only("pods_match_admission")) == expected

    def test_too_many_pods_fail_though_their_number_keeps_changing(self, k):
        job = k.job("x", pods=2).start(1)
        job.pod(10).run(10)
        for at in range(18, 95, 16):
            job.pod(at).run(at).delete(at + 8)
        assert column(k.only("pods_match_admission"), "from_s", "to_s") == [(10, 100)]

    def test_a_rejected_job_that_runs_to_its_end_fails(self, k):
        k.queue("a", 8)
        job = k.job("x", gpus=8, grace_s=1)
        job.workload.reserve(1).answer(1, "Ready").admit(1)
        job.pod(1).run(1).exit(80)
        job.workload.answer(5, "Rejected").deactivate(5).evict(5).release(5)
        job.complete(80)
        assert k.judge().not_passed() == {"eviction_completes": "fail", "pods_match_admission": "fail"}

    @pytest.mark.parametrize(
        ("fault", "expected"),
        [(("node-drain", "n1", 5, 75), "fail"), (("controller-kill", "kueue-0", 5, 75), "excused")],
    )
    def test_only_the_schedulers_outage_excuses_keeping_a_rejected_job(self, k, fault, expected):
        k.fault(*fault)
        k.job("x").workload.reserve(6).answer(10, "Rejected").deactivate(80).evict(80).release(80)
        assert outcome(k.only("answers_honoured")) == expected


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (("node-drain", "spare", 5, 75), "fail"),
        (("node-drain", "n0", 5, 75), "excused"),
        (("controller-kill", "volcano-scheduler-0", 5, 75), "excused"),
        (("controller-kill", "kube-scheduler-0", 5, 75), "fail"),
    ],
)
def test_only_a_fault_that_reaches_a_gang_or_its_scheduler_excuses_half_of_it(v, fault, expected):
    v.fault(*fault)
    gang = v.job("gang", 10, pods=2, gpus=8).enqueue()
    gang.pod().run(10)
    gang.pod().run(80, "n1")
    assert outcome(v.only("gang_all_or_nothing")) == expected


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (("quota-change", "b", 5, 48), "fail"),
        (("quota-change", "a", 5, 48), "excused"),
        (("quota-change", "a", 5, 75), "fail"),
        (("partition", "volcano-scheduler-0", 5, 48), "excused"),
        (("partition", "controller-manager-0", 5, 48), "fail"),
    ],
)
def test_only_news_that_bears_on_a_queue_excuses_its_order(v, fault, expected):
    v.fault(*fault)
    v.job("high", 10, priority="high").enqueue().pod().run(90)
    v.job("low", 50, priority="low").enqueue().pod().run(50)
    assert outcome(v.only("priority_order")) == expected


@pytest.mark.parametrize(("failed", "expected"), [(10, "fail"), (62, "excused"), (69, "kept")])
def test_a_leak_is_judged_in_a_run_that_finishes_with_no_fault(h, failed, expected):
    h.manifest["ended"] = "finished"
    h.job("zombie", gpus=8).fail(failed).pod().run(1)
    h.ran("last", 98, until=99.5, node="n1", tenant="b")
    assert outcome(h.only("no_leaks")) == expected


@pytest.mark.parametrize(("still", "dead"), [((), False), (("NoExecute",), False), (("NoSchedule",), True)])
def test_a_node_that_is_ready_again_is_dead_only_while_new_pods_are_kept_off(h, still, dead):
    h.nodes["n1"].down(10).up(20, still)
    assert h.sql("SELECT dead FROM node_states WHERE node = 'n1' AND to_s IS NULL") == [(dead,)]
