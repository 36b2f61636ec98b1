"""`init --context` on a cluster that has queues."""

import pytest
import yaml

from tests import site
from tests.program import run, stormgpu, wait_for

pytestmark = pytest.mark.lab


def test_the_twin_runs_the_clusters_queues_on_nodes_like_its_own(cluster, tmp_path):
    spaces = [site.thing("v1", "Namespace", team) for team in site.TEAMS]
    quota = site.thing("v1", "ResourceQuota", "pods", "maps", spec={"hard": {"pods": 3}})
    quota["metadata"]["annotations"] = {"note": "hunter2"}
    stopped = site.kueue("LocalQueue", "old", "maps", spec={"clusterQueue": "maps-cq", "stopPolicy": "Hold"})
    node = "/api/v1/nodes/h100-0"
    taint = {"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}
    cluster.patch(node, {"metadata": {"labels": {"example.com/chip": "hopper"}}, "spec": {"taints": [taint]}})
    try:
        with cluster.having(*spaces, quota, *reversed(site.OBJECTS["kueue"]), stopped):
            done = stormgpu("init", tmp_path / "twin.yaml", *cluster.context(tmp_path))
        assert done.returncode == 0, done.stderr
    finally:
        cluster.patch(node, {"metadata": {"labels": {"example.com/chip": None}}, "spec": {"taints": None}})
        wait_for(
            lambda: (
                not {*site.TEAMS} & {each["metadata"]["name"] for each in cluster.get("/api/v1/namespaces")["items"]}
            )
        )
    profile, manifests = (
        yaml.safe_load((tmp_path / "twin.yaml").read_text()),
        (tmp_path / "twin-manifests.yaml").read_text(),
    )
    assert profile["tenants"] == {team: {"namespace": team, "queue": team} for team in site.TEAMS}
    assert [(pool["count"], pool.get("labels"), pool.get("taints")) for pool in profile["nodes"]] == [
        (3, None, None),
        (1, {"example.com/chip": "hopper"}, ["nvidia.com/gpu=present:NoSchedule"]),
    ]
    assert "kueue-manager-config" in manifests and "hunter2" not in manifests
    outcome = run(tmp_path, tmp_path / "twin.yaml")
    assert outcome.code == 0, outcome
    assert outcome.sql("SELECT DISTINCT account, state FROM jobs JOIN job_specs USING (job) ORDER BY ALL") == [
        {"account": f"{team}-cq", "state": "succeeded"} for team in site.TEAMS
    ]
    assert outcome.sql("SELECT count(DISTINCT node) AS nodes FROM pods") == [{"nodes": 1}]
