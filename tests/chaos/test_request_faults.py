"""One run in which every fault of requests and watches, and every edit, meets the real controllers."""

import pytest

from tests.program import run

pytestmark = pytest.mark.lab

BINDING = {"target": "scheduler", "verb": "create", "resource": "pods", "subresource": "binding"}
CLASS = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "${prefix}-x"}, "value": 1}
PROFILE = {
    "nodes": {"count": 2},
    "load": [
        *({"name": name, "jobs": 1, "start": "2s"} for name in ("held", "failed", "lost")),
        {"name": "gang", "jobs": 1, "pods": 3, "pod_retries": 0, "runtime": "forever"},
        *({"name": name, "jobs": 1, "runtime": "forever"} for name in ("suspended", "deleted")),
    ],
    "faults": [
        {"kind": "request-hold", **BINDING, "name": "held-0-*", "for": "8s"},
        {"kind": "request-fail", **BINDING, "name": "failed-0-*", "for": "8s"},
        {"kind": "answer-loss", "target": "controller-manager", "resource": "pods", "name": "lost-0-", "for": "8s"},
        {"kind": "watch-delay", "target": "scheduler", "resource": "priorityclasses"},
        {"kind": "relist", "at": "4s", "target": "scheduler", "resource": "nodes"},
        {"kind": "watch-delay", "at": "7s", "target": "controller-manager", "resource": "jobs", "for": "3s"},
        {"kind": "object-create", "manifest": CLASS},
        {"kind": "object-delete", "at": "5s", "object": "PriorityClass/x"},
        {"kind": "object-patch", "at": "8s", "object": "Job/suspended-0", "patch": {"spec": {"suspend": True}}},
        {"kind": "object-patch", "at": "5s", "object": "Job/deleted-0", "patch": {"spec": {"nonsense": 1}}},
        {"kind": "object-delete", "at": "8s", "object": "Job/deleted-0", "propagation": "Foreground"},
        {"kind": "pod-kill", "when": {"job": "gang-0", "running": 3}, "job": "gang-0", "index": 2, "exit_code": 0},
        {"kind": "pod-kill", "when": {"job": "gang-0", "finished": 1}, "job": "gang-0", "index": 0, "exit_code": 7},
    ],
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    return run(tmp_path_factory.mktemp("requests"), PROFILE)


def test_what_cannot_land_says_why_and_all_else_lands(outcome):
    missed = [row["evidence"] for row in outcome.sql("SELECT evidence FROM faults WHERE NOT landed ORDER BY due_s")]
    assert len(missed) == 2 and "was not watching priorityclasses" in missed[0] and "spec.nonsense" in missed[1]
    assert outcome.code == 3 and not any(check["violations"] for check in outcome.verdict["checks"][4:])


def test_a_held_binding_arrives_on_healing_and_a_failed_one_is_tried_again(outcome):
    bound = {row["job"]: row["bound_s"] for row in outcome.sql("SELECT job, bound_s FROM pods")}
    [hold] = outcome.sql("SELECT healed_s FROM faults WHERE kind = 'request-hold'")
    assert bound["held-0"] >= hold["healed_s"] - 0.01 and bound["failed-0"]
    assert outcome.sql("FROM events WHERE kind = 'Event' AND contains(object, 'injected by stormgpu')")


def test_the_chosen_pods_exit_as_told_and_the_third_runs_on(outcome):
    pods = outcome.sql("SELECT exit_code FROM pods WHERE job = 'gang-0' ORDER BY pod")
    assert [pod["exit_code"] for pod in pods] == [7, None, 0] and outcome.verdict["ended"] == "settled"


def test_edits_take_effect(outcome):
    assert outcome.sql("SELECT job FROM jobs WHERE state = 'deleted'") == [{"job": "deleted-0"}]
    assert outcome.sql("SELECT deleting_s > 8 AS stopped FROM pods WHERE job = 'suspended-0'") == [{"stopped": True}]
