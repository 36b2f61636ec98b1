"""What an admission allows, how it may end, and what an admission check's answer demands."""

import pytest

from tests.judge.history import column
from tests.judge.queues import KueueHistory

OF_SPEC, OF_LABELS = {"spec": {"priority": 5}}, {"metadata": {"labels": {"team": "blue"}}}


def set_aside(result):
    """The jobs that were excused or left unjudged, by the reason."""
    return {each.reason: each.subjects for each in result.set_aside}


class Lagging(KueueHistory):
    """The watch of one kind hears everything five seconds late."""

    slow = None

    def _events(self):
        heard = [(at + 5 * (kind == self.slow), kind, *rest) for at, kind, *rest in super()._events()]
        return sorted(heard, key=lambda event: event[0])


class TestAdmissionKept:
    def test_only_an_eviction_a_deactivation_or_the_end_may_take_an_admission(self, k):
        k.job("running").start(1)
        k.job("evicted").start(1).workload.evict(10).release(11)
        k.job("deactivated").start(1).workload.deactivate(10).release(11)
        k.job("finished").start(1).succeed(10)
        k.job("deleted").start(1).workload.gone(10)
        k.job("never-admitted").workload.reserve(1).release(10)
        k.job("dropped").start(1).workload.release(10)
        k.job("evicted-afterwards").start(1).workload.release(20).evict(21)
        result = k.only("admission_kept")
        assert (column(result, "job", "released_s"), result.examined) == (
            [("dropped", 10), ("evicted-afterwards", 20)],
            7,
        )

    def test_only_a_patch_of_its_own_spec_or_status_just_then_excuses_a_loss(self, k):
        for name in ("patched", "bystander", "labelled", "patched-earlier", "pod-deleted"):
            k.job(name).start(1).workload.release(20)
        k.edit(19, "patch", "Workload/patched", patch=OF_SPEC)
        k.edit(19, "patch", "Workload/labelled", patch=OF_LABELS)
        k.edit(10, "patch", "Workload/patched-earlier", patch=OF_SPEC)
        k.edit(19, "delete", "Pod/pod-deleted")
        result = k.only("admission_kept")
        assert column(result, "job") == ["bystander", "labelled", "patched-earlier", "pod-deleted"]
        assert set_aside(result) == {"an operator had just changed its spec or status": ["patched"]}


class TestNoPodBeforeAdmission:
    def evicted(self, k, name):
        job = k.job(name)
        job.workload.reserve(5).admit(5).evict(10).release(10)
        return job

    def test_a_late_pod_is_excused_if_its_controller_soon_takes_it_back(self, k):
        self.evicted(k, "in-time").pod(6)
        self.evicted(k, "early").pod(1).delete(2).gone(2)
        self.evicted(k, "taken-back").pod(15).delete(24).gone(24)
        self.evicted(k, "left-too-long").pod(15).delete(26).gone(26)
        self.evicted(k, "at-the-very-end").pod(99)
        result = k.only("no_pod_before_admission")
        assert column(result, "problem") == [
            "pod early-0 came before its admission",
            "pod left-too-long-0 came after its admission ended",
        ]
        assert set_aside(result) == {"its controller was behind, and took the pod back": ["taken-back"]}

    def test_a_late_pod_is_excused_around_an_outage_of_its_controller(self, k):
        k.fault("partition", "controller-manager-0", 20, 30)
        k.fault("partition", "kueue-0", 50, 60)
        for name, at in {"before": 15, "during": 25, "just-after": 39, "in-another-outage": 55}.items():
            self.evicted(k, name).pod(at)
        k.job("never-admitted").pod(25)
        result = k.only("no_pod_before_admission")
        assert column(result, "job") == ["before", "never-admitted", "in-another-outage"]
        assert list(set_aside(result).values()) == [["during", "just-after"]]

    def test_only_a_recent_patch_of_its_own_spec_or_status_excuses_an_early_pod(self, k):
        for name in ("patched", "bystander", "labelled", "patched-earlier", "workload-deleted"):
            k.job(name).pod(30)
        k.edit(25, "patch", "Job/patched", patch={"spec": {"suspend": False}})
        k.edit(25, "patch", "Job/labelled", patch=OF_LABELS)
        k.edit(15, "patch", "Job/patched-earlier", patch=OF_SPEC)
        k.edit(25, "delete", "Workload/workload-deleted")
        result = k.only("no_pod_before_admission")
        assert column(result, "job") == ["bystander", "labelled", "patched-earlier", "workload-deleted"]
        assert set_aside(result) == {"an operator had just changed its spec or status": ["patched"]}

    @pytest.mark.parametrize("slow", ["Pod", "Workload"])
    def test_versions_clear_a_pod_that_a_slow_watch_puts_outside_its_admission(self, tmp_path, slow):
        k = Lagging(tmp_path / "run")
        k.slow = slow
        job = self.evicted(k, "x")
        job.pod(6)
        job.pod(9)
        assert k.only("no_pod_before_admission").verdict == "pass"

    def test_a_bare_pod_must_keep_its_gate_until_it_is_admitted(self, k):
        for name, ungated in {"early": 5, "in-time": 10}.items():
            job = k.job(name, kind="Pod", spec={"schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}).appear(0)
            job.workload.reserve(10).admit(10)
            job.pod().patch(ungated, spec={"schedulingGates": []})
        assert column(k.only("no_pod_before_admission"), "job", "t_s") == [("early", 5)]

    def test_volcano_holds_back_the_pods_of_a_job_and_no_bare_pod(self, v):
        v.job("bare", kind="Pod").pod(5)
        v.job("early").pod(5)
        result = v.only("no_pod_before_admission")
        assert (column(result, "job"), result.examined) == (["early"], 1)


class TestAnswersHonoured:
    def turned_down(self, k, name, at, answer="Retry", backoff=None):
        return k.job(name).workload.reserve(1).answer(at, answer, backoff)

    def test_the_reservation_that_was_turned_down_must_end_in_time(self, k):
        self.turned_down(k, "prompt", 5).evict(14).release(30)
        self.turned_down(k, "slow", 5).evict(17).release(17)
        self.turned_down(k, "deaf", 6)
        self.turned_down(k, "just-told", 95)
        self.turned_down(k, "back-in", 5).evict(6).release(6).answer(6, "Pending").reserve(30)
        k.job("second-time").workload.reserve(1).evict(2).release(2).reserve(3).answer(7, "Rejected")
        result = k.only("answers_honoured")
        assert column(result, "job", "problem") == [
            ("slow", "it kept its quota for 12.0 s"),
            ("deaf", "it kept its quota for 94.0 s"),
            ("second-time", "it kept its quota for 93.0 s"),
        ]
        assert set_aside(result) == {"it had not been evicted when the run ended, too soon to tell": ["just-told"]}

    def test_the_time_of_kueues_outage_does_not_count(self, k):
        k.fault("controller-kill", "kueue-0", 10, 40)
        self.turned_down(k, "held-up", 5).evict(50)
        self.turned_down(k, "slow-even-so", 5).evict(60)
        result = k.only("answers_honoured")
        assert column(result, "job") == ["slow-even-so"]
        assert set_aside(result) == {"a fault kept the scheduler from its work": ["held-up"]}

    def test_a_job_comes_back_only_after_its_backoff_and_never_once_rejected(self, k):
        self.turned_down(k, "patient", 5, backoff=20).evict(5).release(5).reserve(25)
        self.turned_down(k, "hasty", 5, backoff=20).evict(5).release(5).reserve(15)
        self.turned_down(k, "gone-for-good", 5, "Rejected").evict(5).release(5)
        self.turned_down(k, "rejected", 5, "Rejected").evict(5).release(5).reserve(50)
        assert column(k.only("answers_honoured"), "job", "problem") == [
            ("hasty", "it was tried again after 10.0 s of 20 s"),
            ("rejected", "it was tried again"),
        ]

    def test_only_an_edit_of_the_job_while_it_was_out_excuses_its_return(self, k):
        for name in ("reactivated", "bystander", "labelled", "patched-before", "patched-later"):
            self.turned_down(k, name, 10, "Rejected").evict(10).release(10).reserve(30)
        k.edit(20, "patch", "Workload/reactivated", patch={"spec": {"active": True}})
        k.edit(20, "patch", "Workload/labelled", patch=OF_LABELS)
        k.edit(5, "patch", "Workload/patched-before", patch=OF_SPEC)
        k.edit(40, "patch", "Workload/patched-later", patch=OF_SPEC)
        result = k.only("answers_honoured")
        assert column(result, "job") == ["bystander", "labelled", "patched-before", "patched-later"]
        assert set_aside(result) == {"an operator had changed it, or made it again": ["reactivated"]}
