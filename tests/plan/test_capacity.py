"""`plan` predicts what the real scheduler then does."""

import re

import pytest

from stormgpu.cli.capacity import qos_class
from tests.program import run, stormgpu, write_profile

# By name: the node's memory and GPUs, the pod's, and the row of `plan` from "fit a node" on.
CASES = {
    "even": ("16GB", 0, "4GB", 0, ["4", "4", "memory", "nothing"]),
    "odd": ("16GB", 0, "5GB", 0, ["3", "3", "memory", "1GB"]),
    "wide": ("20GB", 0, "6GB", 0, ["3", "3", "memory", "2GB"]),
    "cards": ("64GB", 4, "10GB", 1, ["4", "4", "GPUs", "24GB"]),
}
LIMITED = {
    "name": "limited",
    "jobs": 1,
    "model": "spare",
    "cpu": 2,
    "memory": "1Gi",
    "limits": {"cpu": 4, "memory": "1Gi"},
}
PROFILE = {
    "settle": "2s",
    "nodes": [
        *({"pool": name, "model": name, "count": 1, "memory": c[0], "gpus": c[1] or 8} for name, c in CASES.items()),
        {"pool": "spare", "model": "spare", "count": 1},
    ],
    "load": [
        *(
            {"name": name, "model": name, "jobs": 6, "memory": c[2], "gpus": c[3], "runtime": "forever"}
            for name, c in CASES.items()
        ),
        LIMITED,
        LIMITED | {"name": "pinned", "limits": {"cpu": 2, "memory": "1Gi"}},
        {"name": "bare", "jobs": 1, "model": "spare"},
    ],
}


@pytest.fixture(scope="module")
def predicted(tmp_path_factory):
    text = stormgpu("plan", write_profile(tmp_path_factory.mktemp("plan"), **PROFILE)).stdout
    table = text[text.index("each pod") :].partition("\n\n")[0]
    return {cells[0]: cells for cells in (re.split(r"\s\s+", line) for line in table.splitlines()[1:])}


@pytest.mark.parametrize("name", CASES)
def test_plan_gives_the_known_answer(predicted, name):
    *fit, stranded = predicted[name][4:]
    assert [*fit, stranded.removeprefix("8 GPUs").strip(", ") or "nothing"] == CASES[name][4]


def test_a_sidecar_with_no_limits_spoils_a_guarantee():
    pinned = {"resources": {"limits": {"cpu": "1", "memory": "1Gi"}}}
    assert (qos_class([pinned]), qos_class([pinned, {}]), qos_class([{}])) == ("Guaranteed", "Burstable", "BestEffort")


@pytest.mark.lab
def test_the_real_scheduler_and_api_server_agree(tmp_path, predicted):
    outcome = run(tmp_path, PROFILE)
    running = outcome.sql("SELECT load, count(*) AS pods FROM jobs WHERE state = 'running' GROUP BY load")
    assert {row["load"]: row["pods"] for row in running} == {name: int(predicted[name][4]) for name in CASES}
    classes = outcome.sql(
        "SELECT DISTINCT split_part(name, '-', 1) AS load, object ->> '$.status.qosClass' AS qos "
        "FROM events WHERE kind = 'Pod'"
    )
    assert {row["load"]: row["qos"] for row in classes} == {name: row[2] for name, row in predicted.items()}
    assert predicted["limited"][2] == "Burstable" and outcome.code == 0
