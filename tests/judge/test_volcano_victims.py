"""Whom a job that waits under Volcano has the right to evict."""

import pytest

from tests.judge.history import GPU, Node


def waiting(v, name, **plan):
    v.job(name, 10, **plan).enqueue().pod().unschedulable(10)


def holding(v, name, node, gpus=8, **plan):
    return v.job(name, gpus=gpus, **plan).enqueue().pod().bind(1, node)


def entitled(v):
    """The jobs that could make room for themselves, each with the reason why Volcano may not mean it to."""
    return dict(v.sql("SELECT job, preempt_doubt FROM waiting_jobs WHERE preempt_s IS NOT NULL"))


@pytest.fixture
def v(v):
    """GPUs that no pod can have, so that full nodes do not also fill every queue."""
    Node(v, "cordoned", 64).patch(0, spec={"unschedulable": True})
    return v


def test_a_job_preempts_only_lower_pods_that_run_in_its_own_queue(v):
    v.configure("allocate, preempt")
    Node(v, "n2", 8)
    holding(v, "running", "n0", priority="low").run(1, "n0")
    holding(v, "starting", "n1", priority="low", tenant="b")
    holding(v, "leaving", "n2", priority="low", tenant="c").run(1, "n2").delete(5, grace=300)
    waiting(v, "higher", priority="high")
    waiting(v, "equal", priority="low")
    waiting(v, "polite", priority="high", spec={"preemptionPolicy": "Never"})
    waiting(v, "beside-starting", priority="high", tenant="b")
    waiting(v, "beside-leaving", priority="high", tenant="c")
    assert entitled(v) == {"higher": None}


def test_a_job_may_preempt_for_room_in_its_queue_unless_it_would_never_fit_there(v):
    v.configure("allocate, preempt")
    v.queue("a", 4)
    holding(v, "low", "n0", gpus=4, priority="low").run(1)
    waiting(v, "fits", gpus=4, priority="high")
    waiting(v, "too-large", gpus=5, priority="high")
    assert entitled(v) == {
        "fits": "it has the right to preempt, but for room in its queue, which Volcano seeks on one node only"
    }


@pytest.mark.parametrize(
    ("settings", "doubt"),
    [
        ({}, "it has the right to preempt, but the gang plugin may protect the victims"),
        ({"enablePreemptable": False}, None),
    ],
)
def test_the_gang_plugin_may_protect_victims_unless_it_is_told_not_to(v, settings, doubt):
    v.configure("allocate, preempt", "gang")
    v.manifest["components"]["volcano-scheduler"].config["tiers"][0]["plugins"][0] |= settings
    for node in v.nodes:
        holding(v, f"low-{node}", node, priority="low").run(1, node)
    waiting(v, "x", priority="high")
    assert entitled(v) == {"x": doubt}


@pytest.mark.parametrize(
    ("plugin", "guests", "reclaims"),
    [
        pytest.param("capacity", {"deserved": {GPU: 5}}, ["owed"], id="lent"),
        pytest.param("capacity", {"deserved": {GPU: 9}}, [], id="the victim is needed for what its queue deserves"),
        pytest.param("capacity", {"reclaimable": False}, [], id="not reclaimable"),
        pytest.param("capacity", {"guarantee": {"resource": {GPU: 16}}}, [], id="guaranteed"),
        pytest.param("drf", {}, [], id="nothing goes by what is deserved"),
    ],
)
def test_a_job_within_what_its_queue_deserves_reclaims_what_another_can_spare(v, plugin, guests, reclaims):
    v.configure("allocate, reclaim", plugin)
    v.queue("a", 16).patch(0, spec={"deserved": {GPU: 3}})
    v.queue("guests", 16).patch(0, spec=guests)
    for node in v.nodes:
        holding(v, f"guest-{node}", node, tenant="guests", priority="low").run(1, node)
    waiting(v, "owed", gpus=3, priority="low")
    waiting(v, "greedy", gpus=4, priority="low")
    assert list(entitled(v)) == reclaims
