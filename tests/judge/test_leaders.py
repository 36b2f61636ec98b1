"""Who held a lease, and who may act for a component."""

import pytest

from stormgpu.rundir.manifest import Component
from tests.judge.history import Thing, column

OLD, NEW = "kube-scheduler-0", "kube-scheduler-1"


def offenders(h):
    return column(h.only("single_leader"), "replica", "t_s")


def replicate(h, **replicas):
    h.manifest["components"] = {
        name.replace("_", "-"): Component(version="1", replicas=count) for name, count in replicas.items()
    }


def test_leadership_changes_with_a_leases_holder(h):
    def lease(name, holder):
        return Thing(h, 0, "Lease", "kube-system", name, spec={"holderIdentity": holder})

    scheduler = lease("kube-scheduler", "a").patch(5, spec={"renewTime": "later"})
    for at, holder in [(10, None), (12, "b"), (101, "after-the-end")]:
        scheduler.patch(at, spec={"holderIdentity": holder})
    lease("apiserver-abc", "not-a-leader")
    assert h.sql("SELECT lease, holder, from_s, to_s FROM leadership ORDER BY from_s") == [
        ("kube-scheduler", "a", 0, 10),
        ("kube-scheduler", "", 10, 12),
        ("kube-scheduler", "b", 12, None),
    ]


def test_only_what_a_replicated_controller_wrote_during_the_run_is_examined(h):
    h.lead(OLD, 0, 10)
    replicate(h, kube_scheduler=2, controller_manager=1, apiserver=2)
    h.write(5, OLD)
    h.write(-1, NEW)
    h.write(5, "controller-manager-0", "pods")
    h.write(5, "apiserver-0", "endpoints")
    result = h.only("single_leader")
    assert (result.verdict, result.examined) == ("pass", 1)


def test_the_leader_is_whoever_last_renewed_that_components_own_lease(h):
    h.lead(OLD, 0, 10)
    h.lead("controller-manager-0", 0, 11)
    replicate(h, kube_scheduler=2, controller_manager=2)
    h.write(10.2, NEW, "leases", status=409)
    h.rows["writes"].append((10.4, 10.4, "kube-scheduler", NEW, "update", "leases", "kube-system", "other", 200))
    h.write(11.5, OLD)
    h.write(12, NEW)
    assert column(h.only("single_leader"), "replica", "leader") == [(NEW, OLD)]


@pytest.mark.parametrize(
    "fault",
    [
        pytest.param(("controller-kill", OLD, 10.5, 30), id="killed"),
        pytest.param(("partition", NEW, 10.5, 30), id="of-another-replica"),
        pytest.param(("partition", OLD, 40, 50), id="afterwards"),
    ],
)
def test_a_fault_that_did_not_hide_its_deposition_gives_a_leader_no_more_time(h, fault):
    h.lead(OLD, 0, 10)
    h.lead(NEW, 15, 40)
    h.fault(*fault)
    # Its lease ran out at 14, and it has 4 s to find that out.
    h.write(17, OLD)
    h.write(31, OLD)
    assert offenders(h) == [(OLD, 31)]


class TestWithNoElection:
    def test_one_replica_may_act_for_each_component(self, h):
        replicate(h, kube_scheduler=2, controller_manager=2)
        h.write(5, OLD)
        h.write(6, OLD)
        h.write(7, "controller-manager-0", "pods")
        result = h.only("single_leader")
        assert (result.verdict, result.examined) == ("pass", 3)

    def test_two_may_not_though_another_component_elects_its_leader(self, h):
        h.lead("controller-manager-0", 0, 10)
        replicate(h, kube_scheduler=2, controller_manager=2)
        h.write(5, OLD)
        h.write(6, NEW)
        assert offenders(h) == [(OLD, 5), (NEW, 6)]

    def test_a_write_before_the_first_renewal_that_was_captured_is_not_taken_for_that(self, h):
        h.write(0.5, OLD)
        h.lead(OLD, 1, 10)
        h.lead(NEW, 15, 20)
        h.write(16, NEW)
        assert offenders(h) == []
