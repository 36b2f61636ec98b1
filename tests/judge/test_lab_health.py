"""lab_healthy: which breakages a fault of ours explains."""

import pytest

from tests.judge.history import History, Pod, column


def broken(h):
    return column(h.only("lab_healthy"), "what", "t_s")


def test_a_node_may_turn_not_ready_only_through_what_silences_it_at_that_time(tmp_path):
    faults = {
        "cut-off": ("partition", 40, 60),
        "noticed-late": ("partition", 30, 43),
        "healed-before": ("partition", 30, 41),
        "hit-afterwards": ("partition", 55, 60),
        "drained": ("node-drain", 40, 60),
        "short-of-gpus": ("gpu-failure", 40, 60),
    }
    h = History(tmp_path / "run", nodes=dict.fromkeys([*faults, "edited", "namesake", "untouched"], 8))
    for node, (kind, at, until) in faults.items():
        h.fault(kind, node, at, until)
    h.edit(49, "patch", "Node/edited", patch={"status": {}})
    h.edit(49, "patch", "Job/namesake", patch={"status": {}})
    for node in h.nodes.values():
        node.down(50).offer(55, 0).up(70)
    unexplained = ["drained", "healed-before", "hit-afterwards", "namesake", "short-of-gpus", "untouched"]
    assert broken(h) == [(node, 50) for node in unexplained]


def test_an_edit_of_a_node_explains_only_what_it_could_cause(tmp_path):
    edits = {"status": (49, "status"), "label": (49, "metadata"), "long-before": (9, "spec"), "after": (55, "spec")}
    h = History(tmp_path / "run", nodes=dict.fromkeys(edits, 8))
    for node, (at, part) in edits.items():
        h.edit(at, "patch", f"Node/{node}", patch={part: {}})
        h.nodes[node].down(50)
    assert broken(h) == [("after", 50), ("label", 50), ("long-before", 50)]


@pytest.mark.parametrize(
    ("replica", "expected"),
    [("controller-manager-0", []), ("apiserver-0", []), ("etcd-0", []), ("kube-scheduler-0", [("n0", 15)])],
)
def test_any_node_may_when_its_heartbeats_cannot_be_heard(h, replica, expected):
    h.fault("partition", replica, 10, 20)
    h.nodes["n0"].down(15).up(21)
    assert broken(h) == expected


def test_a_process_may_exit_when_it_is_hit_or_has_lost_the_api_server(h):
    h.fault("controller-kill", "kube-scheduler-0", 10, 20)
    h.fault("partition", "apiserver-0", 50, 60)
    exits = {
        "kube-scheduler-0": [5, 10, 25, 27],
        "kube-scheduler-1": [15, 55, 101],
        "controller-manager-0": [65, 67],
        "observer-0": [55],
    }
    h.rows["exits"] += [(at, name.rpartition("-")[0], name, 1) for name, times in exits.items() for at in times]
    assert broken(h) == [
        ("kube-scheduler-0", 5),
        ("kube-scheduler-1", 15),
        ("kube-scheduler-0", 27),
        ("observer-0", 55),
        ("controller-manager-0", 67),
    ]


def test_only_a_planned_jobs_container_that_still_cannot_start_counts(h):
    def held_up(pod, reason):
        return pod.bind(1).patch(2, status={"containerStatuses": [{"state": {"waiting": {"reason": reason}}}]})

    held_up(h.job("no-image").pod(), "ImagePullBackOff")
    held_up(h.job("starting").pod(), "ContainerCreating")
    held_up(h.job("recovered").pod(), "ErrImagePull").exit(9)
    held_up(Pod(h, 1, "team", "theirs", 1, {}), "ImagePullBackOff")
    assert broken(h) == [("no-image-0", 1)]
