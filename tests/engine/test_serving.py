"""Services, probes, classes and a pipeline in one run, with the real HPA."""

import json

import pytest

from tests.program import run, stormgpu

pytestmark = pytest.mark.lab

PROFILE = {
    "nodes": {"count": 3, "gpus": 4},
    "classes": {"night": {"cap": 1, "price": "1/s", "windows": [{"from": "1s", "to": "1h", "floor": 2, "cap": 2}]}},
    "services": [
        {"name": "chat", "autoscale": {"max": 9, "target": 10}, "demand": {"0s": 10, "2s": 40}, "for": "15s"},
        {"name": "slow", "startup": "1h", "for": "1s"},
        {"name": "flaky", "crash": {"after": "200ms", "times": 1}, "for": "1s"},
        {"name": "broken", "crash": {"after": "0s"}, "for": "1s"},
    ],
    "load": [
        {"name": "first", "class": "night", "jobs": 1, "start": "2s", "gpus": 2, "runtime": "100ms"},
        {"name": "second", "after": "first", "jobs": 1, "runtime": "100ms", "failure_rate": "100%"},
        {"name": "third", "after": "second", "jobs": 1},
    ],
    "probes": [{"name": "chat", "service": "chat"}, {"name": "slow", "service": "slow"}],
    "checks": [{"replicas": {"service": "chat", "wanted": 4, "running": 4}}],
}


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    return run(tmp_path_factory.mktemp("serving"), PROFILE)


def test_replicas_scale_start_slowly_and_crash(outcome):
    assert outcome.code == 0
    last = {row["service"]: row for row in outcome.verdict["tables"]["Services at the end"]}
    assert {name: (row["running"], row["starting"]) for name, row in last.items()} == {
        "chat": (4, 0),
        "slow": (0, 1),
        "flaky": (1, 0),
        "broken": (0, 1),
    }
    assert last["flaky"]["restarts"] == 1 <= last["broken"]["restarts"]


def test_an_endpoint_answers_only_with_ready_replicas(outcome):
    assert outcome.sql("SELECT probe, arg_max(status, due_s) AS status FROM probes GROUP BY 1 ORDER BY 1") == [
        {"probe": "chat", "status": 200},
        {"probe": "slow", "status": 503},
    ]


def test_a_window_lets_in_what_the_cap_would_not_and_a_failure_ends_its_pipeline(outcome):
    states = outcome.sql("SELECT state FROM critical_path ORDER BY step")
    assert [row["state"] for row in states] == ["succeeded", "failed", "unsent"]
    assert outcome.verdict["tables"]["Classes"][0]["peak_gpus"] == 2


def test_a_cluster_is_not_asked_to_run_services(tmp_path):
    (tmp_path / "config").write_text(json.dumps({"contexts": [{"name": "prod", "context": {}}]}))
    done = stormgpu("run", "hpa-scale-up", "--context", "prod", "--kubeconfig", tmp_path / "config")
    assert done.returncode == 2 and "only in the lab" in done.stderr
