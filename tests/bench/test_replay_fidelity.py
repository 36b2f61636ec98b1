"""How near a replay's waits come to those of a load that stormgpu did not make."""

import random
import time
from pathlib import Path

import pytest

from stormgpu.kube import labels
from tests.persistent_lab import PersistentLab, job, kueue
from tests.program import run, wait_for, write_profile
from tests.target.test_watching import recording

TEMPLATES = Path(__file__).parents[1] / "data" / "templates"
POOLS = [
    {"pool": "new", "count": 2, "labels": {"example.com/chip": "new"}},
    {"pool": "old", "count": 2, "gpus": 4, "labels": {"example.com/chip": "old"}, "taints": ["old=yes"]},
]
QUEUES = "/apis/kueue.x-k8s.io/v1beta2/clusterqueues"
# Which queue gets a GPU that several may borrow is a race within Kueue, so two runs of one load then differ.
BORROW = 0
# By team: its GPUs of each flavor, and its cores.
TEAMS = {"vision": (8, 4, 200), "speech": (8, 0, 200), "search": (0, 4, 12)}


def policy():
    tolerations = [{"key": "old", "operator": "Exists"}]
    yield kueue("ResourceFlavor", "new", {"nodeLabels": {"example.com/chip": "new"}})
    yield kueue("ResourceFlavor", "old", {"nodeLabels": {"example.com/chip": "old"}, "tolerations": tolerations})
    yield kueue("WorkloadPriorityClass", "urgent", None) | {"value": 100}
    for team, (*gpus, cores) in TEAMS.items():
        flavors = [
            {
                "name": flavor,
                "resources": [
                    {"name": labels.GPU, "nominalQuota": quota, "borrowingLimit": BORROW},
                    {"name": "cpu", "nominalQuota": cores, "borrowingLimit": 0},
                ],
            }
            for flavor, quota in zip(("new", "old"), gpus, strict=True)
        ]
        groups = [{"coveredResources": [labels.GPU, "cpu"], "flavors": flavors}]
        order = "StrictFIFO" if team == "speech" else "BestEffortFIFO"
        spec = {"namespaceSelector": {}, "cohortName": "all", "queueingStrategy": order, "resourceGroups": groups}
        yield kueue("ClusterQueue", team, spec)
        yield kueue("LocalQueue", team, {"clusterQueue": team}, "default")


def their_job(number, chance):
    team = list(TEAMS)[number % len(TEAMS)]
    gpus, pods = (1, 1) if team == "search" else chance.choice([(1, 1), (2, 1), (4, 1), (2, 2)])
    tags = {"kueue.x-k8s.io/priority-class": "urgent"} if chance.random() < 0.15 else {}
    body = job(f"{team}-{number}", gpus, team, runtime_s=round(chance.uniform(6, 14), 1), pods=pods, **tags)
    pod = body["spec"]["template"]["spec"]
    pod["containers"][0]["resources"]["requests"] = {"cpu": 6}
    if team == "vision" and chance.random() < 0.3:
        pod["nodeSelector"] = {"example.com/chip": "new"}
    if pods == 1:
        return body
    head = job("head", 0, runtime_s=body["spec"]["template"]["metadata"]["annotations"][labels.RUNTIME])["spec"]
    head["template"]["spec"]["containers"][0]["resources"] = {"requests": {"cpu": 2}}
    parts = [{"name": name, "template": {"spec": spec}} for name, spec in (("head", head), ("workers", body["spec"]))]
    return body | {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "spec": {"replicatedJobs": parts}}


def test_each_tenants_waits_are_replayed_within_a_fifth(tmp_path):
    # A load with a JobSet has the lab run its operator.
    load = [{"name": "x", "jobs": 1, "template": str(TEMPLATES / "jobset.yaml")}]
    lab, chance = (
        PersistentLab(tmp_path, write_profile(tmp_path, scheduler="kueue", nodes=POOLS, load=load)),
        random.Random(1),
    )
    try:
        for body in policy():
            lab.create({key: value for key, value in body.items() if value is not None})
        for number in range(8):
            lab.create(their_job(number, chance))
        time.sleep(3)
        with recording(tmp_path, *lab.context(tmp_path)) as night:
            for number in range(8, 98):
                # Kueue orders a queue's jobs of one second by their random UIDs, which nothing could replay.
                time.sleep(chance.uniform(0.35, 0.45))
                lab.create(their_job(number, chance))
            while any(each["status"].get("reservingWorkloads") for each in lab.get(QUEUES)["items"]):
                time.sleep(1)
            wait_for(lambda: not night.sql("SELECT job FROM jobs WHERE finished_s IS NULL"))
            night.stop()
    finally:
        lab.close()
    (tmp_path / "again").mkdir()
    again = run(tmp_path / "again", {"load": [{"name": "night", "trace": str(night.path)}]})
    rows = again.verdict["tables"]["Recorded and replayed waits"]
    assert again.code == 0 and {row["tenant"] for row in rows} == TEAMS.keys()
    assert again.sql("SELECT count(*) AS sets FROM jobs WHERE kind = 'JobSet' AND pods = 3")[0]["sets"]
    for row, stat in ((row, stat) for row in rows for stat in ("p50", "p95")):
        assert row[f"replayed_{stat}_s"] == pytest.approx(row[f"recorded_{stat}_s"], rel=0.2), row
