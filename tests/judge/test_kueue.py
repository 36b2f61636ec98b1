"""The checks, on Kueue's objects."""

import random

import pytest

from stormgpu.rundir.manifest import Timer
from tests.judge.history import TIMERS, Thing, check, column
from tests.judge.queues import KueueHistory


@pytest.fixture
def h(tmp_path):
    return KueueHistory(tmp_path / "run", nodes={"n0": 64, "n1": 8})


def test_a_clean_run_passes_and_jobs_are_admitted_when_their_checks_are_ready(h):
    h.queue("a", 8)
    job = h.job("x", 1)
    job.workload.answer(2, "Pending").reserve(2).answer(5, "Ready").admit(6)
    job.pod(6).run(7)
    job.succeed(9)
    assert h.judge().not_passed() == {}
    h.path = h.path.with_name("again")
    jobs, checks = h.sql("SELECT admitted_s, state FROM jobs", "SELECT name, pending_s, answer FROM admission_checks")
    assert (jobs, checks) == ([(6, "succeeded")], [("scan", 3, "Ready")])


class TestQuota:
    def offenders(self, h):
        return column(h.judge()["quota_respected"], "charged", "limited_by", "total", "maximum")

    def test_borrowing_stops_at_the_borrowing_limit(self, h):
        h.queue("a", 4, borrow=2)
        h.queue("b", 20)
        h.job("x", gpus=6).start(1)
        h.job("y").start(2)
        assert self.offenders(h) == [("y", "ClusterQueue storm-a", 7, 6)]

    def test_what_is_not_lent_cannot_be_borrowed(self, h):
        h.queue("a", 4)
        h.queue("b", 10, lend=3)
        h.job("x", gpus=7).start(1)
        h.job("own", tenant="b", gpus=7).start(2)
        h.job("y").start(3)
        assert self.offenders(h) == [("y", "Cohort all", 8, 7)]

    def test_every_cohort_on_the_way_up_has_its_say(self, h):
        h.cohort("root", 20)
        h.cohort("team", 1, borrow=2, parent="root")
        h.queue("a", 2, cohort="team")
        h.queue("b", 2, cohort="team")
        h.job("x", gpus=5).start(1)
        h.job("y", tenant="b", gpus=2).start(2)
        h.job("z", tenant="b").start(3)
        assert self.offenders(h) == [("z", "Cohort team", 8, 7)]

    def test_quota_is_free_while_a_victims_pods_are_still_there(self, h):
        h.queue("a", 8, cohort=None)
        h.job("victim", gpus=8).start(1).workload.evict(2).release(2)
        h.job("next", gpus=8).start(2)
        assert h.judge()["quota_respected"].verdict == "pass"

    def test_reclaimable_pods_and_deactivation_free_quota(self, h):
        h.queue("a", 8)
        h.job("x", pods=4).start(1).workload.patch(2, status={"reclaimablePods": [{"name": "main", "count": 3}]})
        h.job("y", gpus=4).start(1).workload.deactivate(2)
        h.job("z", gpus=7).start(3)
        h.job("over").start(4)
        assert self.offenders(h) == [("over", "Cohort all", 9, 8)]

    def test_a_reservation_is_held_to_the_quota_of_its_own_time(self, h):
        h.queue("a", 8)
        h.job("before", gpus=4).start(1)
        h.queue("a", 2, at=10)
        h.job("racing").start(11)
        h.job("late").start(13)
        assert [name for name, *_ in self.offenders(h)] == ["late"]

    def test_a_gap_makes_later_totals_unknown(self, h):
        h.queue("a", 8)
        h.job("x", gpus=8).start(1).succeed(11).workload.gone(12)
        h.job("y", gpus=8).start(30)
        h.gap("Workload", 10, 20)
        assert h.judge()["quota_respected"].verdict == "inconclusive"

    @pytest.mark.parametrize("seed", range(4))
    def test_it_agrees_with_a_model_of_what_is_available(self, h, seed):
        """The model works down from the root, where the SQL works up from the queues."""
        draw = random.Random(seed)
        parents = {"root": None, "mid": "root", "low": "mid"} | {t: draw.choice(["root", "mid", "low"]) for t in "abcd"}
        nominal = {name: draw.randrange(5) for name in parents}
        borrow, lend = (
            {name: parents[name] and draw.choice([None, draw.randrange(4)]) for name in parents} for _ in "bl"
        )
        held = dict.fromkeys(parents, 0)
        for name, parent in parents.items():
            if name in "abcd":
                h.queue(name, nominal[name], borrow[name], lend[name], parent)
            else:
                h.cohort(name, nominal[name], borrow[name], lend[name], parent)

        def children(name):
            return [child for child in parents if parents[child] == name]

        def quota(name):
            return nominal[name] + sum(quota(child) - kept(child) for child in children(name))

        def kept(name):
            return 0 if lend[name] is None else max(0, quota(name) - lend[name])

        def used(name):
            return held[name] + sum(max(0, used(child) - kept(child)) for child in children(name))

        def available(name):
            if not parents[name]:
                return quota(name) - used(name)
            above = max(0, kept(name) - used(name)) + available(parents[name])
            return above if borrow[name] is None else min(above, quota(name) + borrow[name] - used(name))

        expected = []
        for index in range(18):
            tenant, gpus = draw.choice("abcd"), draw.randint(1, 3)
            workload = h.job(f"j{index}", tenant=tenant, gpus=gpus).workload.reserve(index + 1)
            if gpus > available(tenant):
                expected.append(f"j{index}")
                workload.release(index + 1)
            else:
                held[tenant] += gpus
        assert 0 < len(expected) < 18
        assert [name for name, *_ in self.offenders(h)] == expected


class TestNoPodBeforeAdmission:
    def test_only_a_pod_well_outside_its_admission_fails(self, h):
        h.queue("a", 64)
        for name, pod_at in [("early", 7), ("racing", 9), ("straggler", 21), ("late", 25)]:
            job = h.job(name)
            job.workload.reserve(1).admit(10).evict(20).release(20)
            job.pod(pod_at)
        h.job("unadmitted").pod(3)
        assert column(h.judge()["no_pod_before_admission"], "problem") == [
            "pod unadmitted-0 came before its admission",
            "pod early-0 came before its admission",
            "pod late-0 came after its admission ended",
        ]

    def test_admission_needs_quota_and_every_check(self, h):
        h.queue("a", 64)
        h.job("x").workload.answer(1, "Pending").reserve(1).admit(2)
        h.job("y").workload.admit(3)
        assert column(h.judge()["no_pod_before_admission"], "problem") == [
            "admitted while scan was Pending",
            "admitted with no quota reserved",
        ]

    def test_a_gated_pod_may_exist(self, h):
        h.queue("a", 0)
        job = h.job("x", kind="Pod").appear(0)
        job.pod()
        h.changes[-1][2]["spec"]["schedulingGates"] = [{"name": "kueue.x-k8s.io/admission"}]
        assert h.judge()["no_pod_before_admission"].verdict == "pass"


class TestAnswersHonoured:
    def test_each_way_to_ignore_an_answer(self, h):
        h.queue("a", 64)
        h.job("back").workload.reserve(1).answer(2, "Rejected").evict(2).release(2).reserve(50)
        h.job("hasty").workload.reserve(1).answer(3, "Retry", 10).evict(3).release(3).reserve(9)
        h.job("deaf").workload.reserve(1).answer(4, "Retry", 10)
        h.fault("latency", "controller-manager-0", 90, 91)
        h.job("nearly").workload.reserve(1).answer(3, "Retry", 10).evict(3).release(3).reserve(12)
        assert column(h.judge()["answers_honoured"], "job") == ["back", "hasty", "deaf"]

    def test_a_rejected_job_has_failed(self, h):
        h.queue("a", 64)
        h.job("x").workload.reserve(1).answer(2, "Rejected").deactivate(2).evict(2).release(3)
        results = h.judge(check("outcome", min=1, state="failed"))
        assert (results["answers_honoured"].verdict, results["outcome"].verdict) == ("pass", "pass")


class TestPreemption:
    def preempt(self, h, victim, preemptor, reason="InClusterQueue", starts=True):
        victim = h.job("victim", gpus=4, **victim).start(1)
        preemptor = h.job("preemptor", 20, gpus=4, **preemptor)
        victim.workload.preempt(21, preemptor, reason)
        victim.stop(22)
        if starts:
            preemptor.start(22)
        return column(h.judge()["preemption_justified"], "problem")

    @pytest.mark.parametrize(
        ("victim", "reason", "nominal", "problems"),
        [
            ({"priority": "low"}, "InClusterQueue", 4, []),
            ({"priority": "high"}, "InClusterQueue", 4, ["its priority was not lower"]),
            ({"priority": "low", "tenant": "b"}, "InClusterQueue", 4, ["it was in another queue"]),
            ({"priority": "high", "tenant": "b"}, "InCohortReclamation", 3, []),
            ({"priority": "low", "tenant": "b"}, "InCohortReclamation", 4, ["its queue was not borrowing"]),
            ({"priority": "high", "tenant": "b"}, "InCohortReclaimWhileBorrowing", 3, ["its priority was not lower"]),
        ],
    )
    def test_the_victim_must_be_eligible(self, h, victim, reason, nominal, problems):
        h.queue("a", 4)
        h.queue("b", nominal)
        assert self.preempt(h, victim, {"priority": "high"}, reason) == problems

    def test_the_preemptor_must_get_the_gpus(self, h):
        h.queue("a", 4)
        h.fault("node-loss", "n1", 2)
        problems = self.preempt(h, {"priority": "low"}, {"priority": "high"}, starts=False)
        assert problems == ["its preemptor never got the GPUs"]

    @pytest.mark.parametrize(("turns", "verdict"), [(4, "pass"), (6, "fail")])
    def test_two_jobs_that_take_turns_are_a_loop(self, h, turns, verdict):
        h.queue("a", 4)
        jobs = [h.job("x").start(1), h.job("y")]
        for at in range(10, 10 + 10 * turns, 10):
            jobs[0].workload.preempt(at, jobs[1])
            jobs[0].stop(at)
            jobs[1].start(at + 1)
            jobs.reverse()
        assert h.judge()["no_preemption_loop"].verdict == verdict

    def test_an_eviction_must_free_pods_and_quota(self, h):
        h.queue("a", 64)
        h.job("done").start(1).workload.evict(5).job.stop(6)
        h.job("kept").start(1).workload.evict(5)
        h.job("in-grace").start(1).workload.evict(80).release(80)
        h.job("on-dead-node").start(1, "n1").workload.evict(5).release(6)
        h.nodes["n1"].down(4)
        h.fault("node-loss", "n1", 3)
        assert column(h.judge()["eviction_completes"], "job", "problem") == [
            ("kept", "its quota was still reserved"),
            ("kept", "pod kept-0 was still there"),
        ]

    @pytest.mark.parametrize(("erased", "gets_in"), [(True, True), (True, False), (False, True)])
    def test_an_erased_eviction_matters_only_if_the_preemptor_is_left_waiting(self, h, erased, gets_in):
        low, high = h.job("low", priority="low"), h.job("high", 1, priority="high")
        low.workload.reserve(1).admit(1).preempt(1, high)
        if erased:
            low.workload.reserve(1.1)
        if gets_in:
            high.workload.reserve(2)
        assert h.judge()["eviction_completes"].verdict == ("pass" if erased and gets_in else "fail")


class TestNoStuckJobs:
    def test_each_way_to_be_stuck(self, h):
        h.queue("a", 8)
        h.job("in-line", gpus=6)
        h.job("podless").workload.reserve(1).admit(1)
        h.job("checked").workload.reserve(1).answer(2, "Ready")
        assert set(column(h.judge()["no_stuck_jobs"], "job")) == {"in-line", "podless", "checked"}

    def test_a_strict_queue_is_stuck_if_whichever_is_its_head_would_fit(self, h):
        h.queue("a", 8, strict=True)
        h.job("x")
        h.job("y")
        assert h.judge()["no_stuck_jobs"].verdict == "fail"

    @pytest.mark.parametrize(("gpus", "verdict"), [(32, "fail"), (33, "pass")])
    def test_topology_aware_admission_needs_room_in_one_domain(self, h, gpus, verdict):
        Thing(h, 0, "ResourceFlavor", None, "gpu", spec={"topologyName": "racks"})
        h.queue("a", 100)
        h.job("x", pods=2, gpus=gpus, topology="node")
        assert h.judge()["no_stuck_jobs"].verdict == verdict

    @pytest.mark.parametrize(
        ("gpus", "moved_s", "verdict"),
        [(56, None, "fail"), (57, None, "pass"), (57, 5, "fail"), (57, 95, "inconclusive")],
    )
    def test_a_node_is_taken_once_it_is_assigned_though_no_pod_is_there(self, h, gpus, moved_s, verdict):
        Thing(h, 0, "ResourceFlavor", None, "gpu", spec={"topologyName": "racks"})
        h.queue("a", 100)
        first = h.job("first", gpus=8)
        first.workload.reserve(1, nodes=["n1"]).admit(1).reserve(2, nodes=["n0"])
        first.pod(1).run(1, "n1")
        if moved_s:
            first.workload.reserve(moved_s, nodes=["n1"])
        h.job("x", 3, gpus=gpus, topology="node")
        assert h.only("no_stuck_jobs").verdict == verdict

    def test_each_excuse(self, h):
        h.queue("a", 8, borrow=0)
        h.queue("b", 8, borrow=0, strict=True)
        h.job("over-quota", gpus=8)
        h.job("unanswered").workload.answer(1, "Pending").reserve(1)
        h.job("backing-off").workload.reserve(1).answer(2, "Retry", 500).evict(2).release(2)
        h.job("head", tenant="b", gpus=9)
        h.job("behind", tenant="b")
        assert h.judge()["no_stuck_jobs"].verdict == "pass"


def test_quota_that_outlives_its_job_is_a_leak(h):
    h.queue("a", 8)
    job = h.job("x").start(1)
    job.pods[0].exit(5)
    job.complete(5)
    assert column(h.judge()["no_leaks"], "holder") == ["the charge for x"]


def test_a_job_may_be_reduced_to_its_minimum_and_no_further(h):
    h.queue("a", 64)
    h.job("reduced", pods=8, min_pods=4).start(1, pods=4)
    h.job("starved", pods=8, min_pods=4).workload.reserve(1, pods=3)
    assert column(h.judge(check("gang_all_or_nothing"))["gang_all_or_nothing"], "job") == ["starved"]


@pytest.mark.parametrize(("evicted", "verdict"), [(31, "pass"), (32, "fail")])
def test_half_a_gang_is_allowed_the_timeout_of_wait_for_pods_ready(h, evicted, verdict):
    h.manifest["timers"] = TIMERS | {"pods_ready": Timer(20, 20)}
    h.queue("a", 64)
    job = h.job("x", pods=2)
    job.workload.reserve(1).admit(1)
    job.pod(1).run(1).delete(evicted)
    assert h.judge(check("gang_all_or_nothing"))["gang_all_or_nothing"].verdict == verdict


def test_assigned_gpus_must_fit_their_node(h):
    h.queue("a", 64)
    h.job("x", pods=2, gpus=6).workload.reserve(1, nodes=["n0", "n1"]).admit(1).finish(5)
    h.job("y", gpus=2).workload.reserve(2, nodes=["n1"])
    h.job("z", gpus=1).workload.reserve(3, nodes=["n1"]).release(4)
    h.job("after", gpus=6).workload.reserve(6, nodes=["n1"])
    assert column(h.judge()["topology_respected"], "job", "problem") == [
        ("z", "9 GPUs are assigned on n1, which has 8")
    ]


@pytest.mark.parametrize(("strict", "verdicts"), [(True, ["fail"]), (False, [])])
def test_only_a_strict_queue_is_held_to_priority_order(h, strict, verdicts):
    h.promises += ("priority_order",)
    h.queue("a", 1, strict=strict)
    h.job("high", priority="high")
    h.job("low", priority="low").start(20)
    assert [verdict for verdict, _ in h.judge().of("priority_order")] == verdicts


def test_failover_runs_until_kueue_acts_on_a_workload_again(h):
    h.queue("a", 8)
    h.fault("controller-kill", "kueue-0", 10, 12)
    h.job("x", 11, sent=False).request(11, "refused", 500).request(17).appear(17).start(17)
    h.write(13, "kueue-0", "secrets")
    h.write(17, "kueue-0", "workloads")
    assert h.judge(check("failover_time", max=10)).of("failover_time") == [("pass", 6)]
