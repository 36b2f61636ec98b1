"""On a user's cluster, other people's work and nodes are no part of the verdict, but the room that they take is."""

import pytest

from stormgpu.rundir.manifest import UsersCluster
from stormgpu.spec.site import Site
from tests.judge.history import History, Node, Pod, check

TOLERATED = [{"key": "nvidia.com/gpu", "operator": "Exists"}]


@pytest.fixture
def h(tmp_path):
    history = History(tmp_path / "run")
    cluster = UsersCluster(site=Site(context="c"), server="", identity="", nodes=["n0"], tolerations=TOLERATED)
    history.manifest = {"cluster": cluster, "simulated_nodes": False}
    return history


def theirs(h, at, name, gpus):
    return Pod(h, at, "team", name, gpus, {})


@pytest.fixture(autouse=True)
def our_namespace(monkeypatch):
    """The stories' namespace, storm-a, stands for one that has the run's prefix."""
    monkeypatch.setattr("stormgpu.judge.database.prefix_of", lambda run_id: "storm")


def test_their_waits_and_unselected_nodes_do_not_count(h):
    h.ran("x", 1, gpus=8, until=50)
    h.ran("y", 2, start=50, gpus=8, until=60)
    theirs(h, 1, "stuck", 64).unschedulable(1)
    h.nodes["n1"].down(10)
    Node(h, "late", 8, at=20)
    results = h.judge(check("starvation", max=49), check("gpu_allocation", min=1.0))
    assert (results.not_passed(), results.result.jobs) == ({}, {"succeeded": 2})


def asking(cpu, **more):
    return {"resources": {"requests": {"cpu": str(cpu)}}, **more}


SIDECAR = asking(45, restartPolicy="Always")


@pytest.mark.parametrize(
    ("spec", "verdict"),
    [
        ({"containers": [asking(89)]}, "pass"),
        ({"containers": [asking(88)]}, "fail"),
        ({"containers": [asking(44)], "initContainers": [SIDECAR]}, "pass"),
        ({"initContainers": [SIDECAR, asking(44)]}, "pass"),
        ({"initContainers": [asking(44), SIDECAR]}, "fail"),
        ({"overhead": {"cpu": "1"}, **asking(88)}, "pass"),
    ],
)
def test_room_is_what_their_pods_leave_on_a_node_whose_taint_we_tolerate(h, spec, verdict):
    h.nodes["n0"].patch(0, spec={"taints": [{"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}]})
    hog = theirs(h, 0, "hog", 0)
    h.changes[-1][2]["spec"] |= spec
    hog.run(0)
    h.ran("ran", 1, until=2)
    h.waiting("x", 1, cpu_milli=8000, spec={"tolerations": TOLERATED})
    assert h.judge()["no_stuck_jobs"].verdict == verdict


def test_a_daemon_bound_to_a_dead_node_is_no_violation(h):
    h.ran("x", 1)
    h.fault("partition", "n1", 5, 50)
    h.nodes["n1"].down(10).up(50)
    theirs(h, 20, "daemon", 0).bind(20, "n1")
    assert h.judge().not_passed() == {}


def test_an_image_that_cannot_be_pulled_is_not_the_schedulers_fault(h):
    waiting = {"containerStatuses": [{"state": {"waiting": {"reason": "ImagePullBackOff"}}}]}
    h.job("x", 1).pod().bind(1).patch(2, status=waiting)
    results = h.judge(check("queue_wait", max=5))
    assert (results.verdict, results["queue_wait"].verdict) == ("inconclusive", "inconclusive")
    assert "ImagePullBackOff" in results["lab_healthy"].rows[0]["problem"]


@pytest.mark.parametrize(("start", "verdict"), [(6, "pass"), (14, "inconclusive"), (21, "fail")])
def test_a_wait_fails_only_beyond_what_throttling_explains(h, start, verdict):
    job = h.job("x", 0, sent=False).request(0, "refused", 429).request(5).appear(5)
    job.pod(5).run(start)
    assert h.judge(check("queue_wait", max=10))["queue_wait"].verdict == verdict
