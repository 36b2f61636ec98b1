"""A made-up site's queues, for each scheduler."""

import yaml

GPU = "nvidia.com/gpu"


def thing(version, kind, name, namespace=None, **body):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **body}


def kueue(kind, name, namespace=None, **body):
    return thing("kueue.x-k8s.io/v1beta2", kind, name, namespace, **body)


def cluster_queue(name, gpus, flavor="hopper", **spec):
    quota = {"name": GPU, "nominalQuota": gpus, "borrowingLimit": 4}
    group = {"coveredResources": [GPU], "flavors": [{"name": flavor, "resources": [quota]}]}
    policy = {"cohortName": "lab", "namespaceSelector": {}, "preemption": {"reclaimWithinCohort": "Any"}}
    return kueue("ClusterQueue", name, spec={**policy, "resourceGroups": [group], **spec})


def kai_queue(name, gpus, **spec):
    free = {"quota": -1, "limit": -1, "overQuotaWeight": 1}
    resources = {"gpu": {"quota": gpus, "limit": gpus + 4, "overQuotaWeight": 1}, "cpu": free, "memory": free}
    return thing("scheduling.run.ai/v2", "Queue", name, spec={"resources": resources, **spec})


def volcano_queue(name, gpus):
    spec = {"deserved": {GPU: gpus}, "capability": {GPU: gpus + 4}, "reclaimable": True}
    return thing("scheduling.volcano.sh/v1beta1", "Queue", name, spec=spec)


RANK = thing("scheduling.k8s.io/v1", "PriorityClass", "steady", value=50)
TEAMS = "maps", "voice"
# In each, a team has 8 GPUs of its own and never more than 12.
OBJECTS = {
    "kube": [thing("v1", "ResourceQuota", "gpus", team, spec={"hard": {f"requests.{GPU}": 12}}) for team in TEAMS]
    + [RANK],
    "kueue": [
        *(kueue("LocalQueue", team, team, spec={"clusterQueue": f"{team}-cq"}) for team in TEAMS),
        *(cluster_queue(f"{team}-cq", 8) for team in TEAMS),
        kueue("ResourceFlavor", "hopper", spec={"nodeLabels": {"example.com/chip": "hopper"}}),
        kueue("WorkloadPriorityClass", "steady", value=50),
    ],
    "volcano": [*(volcano_queue(team, 8) for team in TEAMS), RANK],
    "kai": [kai_queue("all", 16), *(kai_queue(team, 8, parentQueue="all") for team in TEAMS), RANK],
}


def repository(folder, objects):
    """One file for each."""
    for body in objects:
        file = (
            folder
            / "site"
            / body["kind"].lower()
            / f"{body['metadata'].get('namespace', '')}{body['metadata']['name']}.yaml"
        )
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(yaml.safe_dump(body))
    return ["site"]


def profile(folder, scheduler, objects=None, **more):
    queue = {team: {} if scheduler == "kube" else {"queue": team} for team in TEAMS}
    return {
        "scheduler": scheduler,
        "manifests": repository(folder, OBJECTS[scheduler] if objects is None else objects),
        "nodes": [{"count": 2, "labels": {"example.com/chip": "hopper"}}],
        "tenants": {team: {"namespace": team, "priority_class": "steady", **queue[team]} for team in TEAMS},
        "load": [
            {"name": "m", "tenant": "maps", "jobs": 8, "gpus": 2, "runtime": "30s"},
            {"name": "v", "tenant": "voice", "jobs": 4, "gpus": 2, "runtime": "10s", "start": "12s"},
        ],
    } | more
