"""No secret reaches a file, whoever's it is."""

import json
import socket

import pytest

from stormgpu.lab.addons import installed
from stormgpu.redaction.objects import allowed_part
from stormgpu.spec.profile import LabSettings
from stormgpu.spec.site import Telemetry
from stormgpu.target.observation import every_need
from tests import secrets
from tests.persistent_lab import job, pod, queue
from tests.program import run, stormgpu, wait_for, write_profile
from tests.secrets import MARK, leaks

pytestmark = pytest.mark.lab
# A text that is kept is a name, a time, an amount, or a choice among a few words. These are the last steps to them.
ALLOWED = set(
    """
    Name Names Time Timestamp At Policy Mode Strategy Indexes Key Version Resources Usage Quota Limit name namespace
    namespaces uid kind group type status reason phase state action event events timeout mode labels matchLabels
    nodeLabels nodeLabel nodeSelector finalizers key operator value values effect timeAdded requests request limits
    overhead allocatable capacity hard used scopes capability deserved allocated resource total borrowed weight protocol
    qosClass whenUnsatisfiable managedBy holderIdentity component reportingComponent driver pool device shareID
    matchAttribute manager queue parent clusterQueue flavors onFlavors required preferred preference whenCanBorrow
    whenCanPreempt withinClusterQueue reclaimWithinCohort policy parentQueue preemptibility topology TopologyLevel
    MinRuntime requested selectedNode counterSet consumedCapacity
    """.split()  # noqa: SIM905
)


def planted(schema, schemas, path=()):
    """An object in which every text says where it is."""
    while reference := schema.get("$ref") or schema.get("allOf", [{}])[0].get("$ref"):
        schema = schemas[reference.rpartition("/")[2]]
    if "properties" in schema:
        return {name: planted(each, schemas, (*path, name)) for name, each in schema["properties"].items()}
    if "items" in schema:
        return [planted(schema["items"], schemas, path)]
    if isinstance(values := schema.get("additionalProperties"), dict):
        return {"site.test/any": planted(values, schemas, path)}
    if schema.get("type") == "object":
        return {"site.test/any": MARK + ".".join(path)}
    return 1 if schema.get("type") in ("integer", "number", "boolean") else MARK + ".".join(path)


def texts(value):
    if isinstance(value, dict | list):
        return [text for each in (value.values() if isinstance(value, dict) else value) for text in texts(each)]
    return [value.removeprefix(MARK)] if isinstance(value, str) else []


def test_of_every_text_of_every_captured_kind_only_allowed_ones_are_kept(cluster):
    """By the API server's own schemas, and those of Volcano and KAI where they are installed."""
    watched = {(each.group, each.resource) for each in every_need(Telemetry()) if each.verb == "watch"}
    watched |= {("apps", "deployments"), ("autoscaling", "horizontalpodautoscalers")}
    bodies = {}
    for path in cluster.get("/openapi/v3")["paths"]:
        group = path.split("/")[1] if path.startswith("apis/") else ""
        if path.startswith("api") and path.count("/") == (2 if group else 1) and group in {each for each, _ in watched}:
            kinds = {e["kind"] for e in cluster.get(f"/{path}")["resources"] if (group, e["name"]) in watched}
            schemas = cluster.get(f"/openapi/v3/{path}")["components"]["schemas"]
            for schema in schemas.values():
                for about in schema.get("x-kubernetes-group-version-kind", ()):
                    if about["kind"] in kinds and about["group"] == group:
                        bodies[path, about["kind"]] = planted(schema, schemas)
    addons = filter(None, (installed(name, LabSettings().version_of(name)) for name in ("volcano", "kai")))
    for crd in (each for addon in addons for each in addon.of_kind("CustomResourceDefinition")):
        if (crd["spec"]["group"], crd["spec"]["names"]["plural"]) in watched:
            bodies[crd["spec"]["group"], crd["spec"]["names"]["kind"]] = planted(
                crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"], {}
            )
    assert {"Pod", "Job", "Event", "Node", "Workload", "ResourceSlice", "Deployment"} <= {kind for _, kind in bodies}
    assert sum(len(texts(body)) for body in bodies.values()) > 3000

    def allowed(path):
        steps = path.split(".")
        private = {"env", "command", "args", "httpHeaders", "annotations", "data", "parameters"} & set(steps)
        return not private and steps[-1].endswith(tuple(ALLOWED))

    kept = {
        (kind, text)
        for (_, kind), body in bodies.items()
        for text in texts(json.loads(allowed_part(kind, json.dumps(body))))
    }
    others = {(kind, text) for kind, text in kept if not allowed(text) and ".topologyAssignment." not in text}
    assert others == set()


@pytest.fixture
def others(cluster):
    theirs, queued, objects = pod("secretive", 1), job("secretive", 1, "secretive-jobs"), queue("secretive", 4)
    for template in (theirs, queued["spec"]["template"]):
        template["spec"]["containers"][0] |= secrets.container("main")
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "secretive.1", "namespace": "default"}}
    event |= {"involvedObject": {"namespace": "default"}, "reason": "Unhealthy", "message": f"{MARK}event"}
    for body in (theirs, queued, queued["spec"]["template"], *objects):
        body["metadata"]["annotations"] = secrets.annotations()
    with cluster.having(*objects, event, theirs, queued) as paths:
        wait_for(lambda: cluster.get(paths[-1])["status"].get("ready"))
        yield


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", f"{MARK}variable")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield secrets.profile(tmp_path, f"http://127.0.0.1:{closed.getsockname()[1]}")


def test_a_run_a_recording_and_an_export_of_a_shared_cluster(cluster, others, own, tmp_path):
    (out := tmp_path / "out").mkdir()
    context = cluster.context(tmp_path)
    source = write_profile(tmp_path, **own, scheduler="kueue")
    outcome = run(out, source, "--yes", *context, "--set", f"pod.patch.metadata.annotations.more={MARK}set")
    assert outcome.verdict["jobs"] == {"succeeded": 2} and f"401 for {MARK}variable" in outcome.output
    assert {each["id"]: each["landed"] for each in outcome.verdict["faults"]} == {"exec-1": True, "exec-2": False}
    assert stormgpu("record", *context, "--for", "1s", "--out", out / "night").returncode == 0
    for name in ("run", "night"):
        assert stormgpu("export", out / name, out / f"{name}-export").returncode == 0
    assert outcome.sql("SELECT gpus FROM jobs WHERE job = 'default/secretive' AND kind = 'Job'") == [{"gpus": 1}]
    assert leaks(out) == {}


def test_a_lab_whose_programs_log_all_that_they_see(own, tmp_path):
    (out := tmp_path / "out").mkdir()
    source = write_profile(tmp_path, **own, lab={"flags": {"controller-manager": {"v": "10"}}})
    asked = run(out, source)
    assert (asked.code, asked.path.exists()) == (2, False) and f"{MARK}inject" in asked.output
    outcome = run(out, source, "--yes")
    assert outcome.verdict["jobs"] == {"succeeded": 2}
    assert "/pods" in (outcome.path / "logs" / "controller-manager-0.log").read_text()
    assert leaks(out) == {}
