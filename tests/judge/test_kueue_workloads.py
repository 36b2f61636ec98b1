"""What the views say of a Workload's life."""

from tests.judge.flavors import flavor, group, queue_of
from tests.judge.history import GPU

TOUCH = {"labels": {"team": "blue"}}


def amend(k):
    """The status of the last change that was told, so that one version can say more."""
    return k.changes[-1][2]["status"]


def test_a_job_is_in_line_until_it_has_quota_and_again_once_it_is_requeued(k):
    requeued = [{"conditions": [{"type": "Requeued", "status": state}]} for state in ("False", "True")]
    k.job("waiting", 1).workload.patch(5, metadata=TOUCH)
    k.job("deleted", 1).workload.gone(5)
    k.job("deactivated", 1).workload.deactivate(5)
    k.job("evicted", 1).workload.reserve(5).patch(10, status=requeued[0]).release(10).patch(20, status=requeued[1])
    k.job("retried", 1).workload.reserve(5).answer(10, "Retry").release(10).answer(30, "Pending")
    assert k.sql("FROM in_line ORDER BY ALL") == [
        ("deactivated", 1, 5),
        ("deleted", 1, 5),
        ("evicted", 1, 5),
        ("evicted", 20, None),
        ("retried", 1, 5),
        ("retried", 30, None),
        ("waiting", 1, None),
    ]


def test_each_reservation_says_how_it_ended(k):
    k.job("waiting")
    k.job("twice").workload.reserve(1).admit(2).evict(3).release(4).reserve(5).admit(6).finish(7)
    k.job("deactivated").workload.reserve(1).deactivate(3).release(4)
    k.job("vanished").workload.reserve(1).gone(15)
    k.job("lasting").workload.reserve(1)
    k.gap("Workload", 10, 20)
    assert k.sql("SELECT job, nth, reserved_s, admitted_s, released_s, ended_by FROM reservations ORDER BY ALL") == [
        ("deactivated", 1, 1, None, 4, "deactivation"),
        ("lasting", 1, 1, None, None, None),
        ("twice", 1, 1, 2, 4, "eviction"),
        ("twice", 2, 5, 6, 7, "finish"),
        ("vanished", 1, 1, None, 20, "finish"),
    ]


def test_a_deactivated_workload_is_charged_nothing_at_once_and_is_over_when_its_quota_is_released(k):
    k.job("x", gpus=2).workload.reserve(1).deactivate(5).release(8)
    charges, workloads = k.sql("SELECT quantity, from_s, to_s FROM charges", "SELECT deactivated_s FROM workloads")
    assert (charges, workloads) == ([(2, 1, 5)], [(8,)])


def test_an_eviction_is_withdrawn_only_if_its_mark_goes_and_nothing_is_granted_after(k):
    unmarked = {"conditions": [{"type": "Evicted", "status": "False"}]}
    k.job("standing").workload.reserve(1).evict(5)
    k.job("erased").workload.reserve(1).evict(5).patch(6, status=unmarked)
    k.job("back-in").workload.reserve(1).evict(5).release(6).patch(7, status=unmarked).reserve(8)
    assert dict(k.sql("SELECT job, withdrawn FROM evictions")) == {"standing": False, "erased": True, "back-in": False}


class TestAdmissions:
    def test_each_lasts_until_its_release_or_end_and_says_what_did_not_warrant_it(self, k):
        k.job("twice").workload.reserve(1).answer(1, "Ready").admit(2).release(4).reserve(5).admit(6).finish(7)
        k.job("unchecked").workload.reserve(1).answer(1, "Pending").admit(2)
        k.job("deactivated").workload.reserve(1).deactivate(1).admit(2)
        assert k.sql("SELECT job, from_s, to_s, problem FROM admissions ORDER BY ALL") == [
            ("deactivated", 2, None, "admitted though deactivated"),
            ("twice", 2, 4, None),
            ("twice", 6, 7, None),
            ("unchecked", 2, None, "admitted while scan was Pending"),
        ]

    def test_node_labels_are_known_only_where_it_is_certain_which_the_flavor_had(self, k):
        flavor(k, "spare", nodeLabels={"zone": "north"})
        k.flavor.patch(0, spec={"nodeLabels": {"zone": "east"}}).patch(20, spec={"nodeLabels": {"zone": "west"}})
        for name, at in {"before": 10, "just-before": 19, "just-after": 21, "after": 30, "unheard": 45}.items():
            k.job(name).workload.reserve(at).admit(at)
        k.gap("Workload", 40, 50)
        mixed = k.job("mixed").workload.reserve(10)
        amend(k)["admission"]["podSetAssignments"].append({"name": "more", "count": 1, "flavors": {GPU: "spare"}})
        mixed.admit(10)
        zones = dict(k.sql("SELECT job, node_labels['zone'] FROM admissions"))
        assert zones == {"before": "east", "after": "west"} | dict.fromkeys(
            ["just-before", "just-after", "unheard", "mixed"]
        )


def test_assigned_gpus_are_certain_only_while_the_whole_job_is_to_run(k):
    def assigned(name):
        return k.job(name, pods=2, gpus=3).workload.reserve(1, nodes=["n0"])

    assigned("whole").admit(5)
    assigned("evicted").evict(5)
    assigned("deactivated").deactivate(5)
    assigned("shrunk").patch(5, status={"reclaimablePods": [{"name": "main", "count": 1}]})
    assert k.sql("SELECT job, node, gpus FROM assignments WHERE to_s IS NULL ORDER BY job") == [
        ("deactivated", "n0", 0),
        ("evicted", "n0", 0),
        ("shrunk", "n0", 0),
        ("whole", "n0", 6),
    ]


def test_a_check_is_pending_until_its_first_answer_or_the_end_of_the_reservation(k):
    retried = k.job("retried").workload.answer(0, "Pending").reserve(1).answer(4, "Retry", 5).evict(4).release(4)
    retried.answer(9, "Pending").reserve(10).answer(12, "Ready").admit(12)
    k.job("preempted").workload.answer(0, "Pending").reserve(1).evict(6, "Preempted").release(7)
    k.job("unanswered").workload.answer(0, "Pending").reserve(20)
    checks, answers = k.sql(
        "SELECT job, nth, asked_s, pending_s, answer FROM admission_checks ORDER BY ALL",
        "SELECT job, name, t_s, answer, backoff_s FROM answers",
    )
    assert checks == [
        ("preempted", 1, 1, 6, None),
        ("retried", 1, 1, 3, "Retry"),
        ("retried", 2, 10, 2, "Ready"),
        ("unanswered", 1, 20, 80, None),
    ]
    assert answers == [("retried", "scan", 4, "Retry", 5), ("retried", "scan", 12, "Ready", None)]


class TestDecisions:
    def test_each_is_listed_once_and_in_order(self, k):
        checked = k.job("checked").workload.answer(0, "Pending").reserve(1).answer(2, "Ready").admit(3)
        checked.patch(4, metadata=TOUCH).evict(5).release(6)
        k.job("at-once").workload.reserve(7)
        amend(k)["conditions"].append({"type": "Admitted", "status": "True"})
        k.job("never-reserved").workload.answer(8, "Rejected")
        assert k.sql("SELECT t_s, job, decision FROM decisions") == [
            (1, "checked", "reserved"),
            (2, "checked", "ready"),
            (3, "checked", "admitted"),
            (5, "checked", "evicted"),
            (7, "at-once", "reserved"),
            (7, "at-once", "admitted"),
            (8, "never-reserved", "rejected"),
        ]

    def test_each_has_the_gpu_limits_of_its_queue_at_the_time(self, k):
        k.queue("a", 4, borrow=2)
        k.queue("a", 8, borrow=2, at=10)
        queue_of(k, "unbounded", group(gpu=1, spare=2))
        k.job("before").workload.reserve(5)
        k.job("after").workload.reserve(15)
        k.job("two-flavors", tenant="unbounded").workload.reserve(20, flavor="spare")
        assert k.sql("SELECT job, flavor, nominal, quota FROM decisions") == [
            ("before", "gpu", 4, 6),
            ("after", "gpu", 8, 10),
            ("two-flavors", "spare", 3, None),
        ]
