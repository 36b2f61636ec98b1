"""Stories of Kueue, Volcano and DRA."""

from stormgpu.rundir.manifest import Component
from stormgpu.spec.policies import Tenant
from tests.judge.history import GPU, GROUPS, RANKS, WATCHED_WITH_QUEUES, History, Job, Thing, asking

# What comes before the profile's own name in the name of an object.
PREFIX = "storm-abc123"
DRIVER = "gpu.nvidia.com"


def _conditions(**states):
    """Each is a status, or a status with its reason and message."""
    fields = ("status", "reason", "message")
    listed = [(kind, [state] if isinstance(state, bool) else state) for kind, state in states.items()]
    return {
        "conditions": [{"type": kind, **dict(zip(fields, map(str, state), strict=False))} for kind, state in listed]
    }


class Workload(Thing):
    def __init__(self, job, at):
        self.job = job
        metadata = {"ownerReferences": [{"name": job.name}]}
        pod_set = {
            "name": "main",
            "count": job.size,
            "minCount": job.plan["min_pods"],
            "template": {"spec": job.spec()},
        }
        spec = {"queueName": "jobs", "priority": RANKS.get(job.plan["priority"], 0), "podSets": [pod_set]}
        super().__init__(job.history, at, "Workload", job.namespace, f"job-{job.name}", metadata=metadata, spec=spec)

    def reserve(self, at, pods=None, flavor="gpu", nodes=None):
        pods = pods or self.job.size
        usage = {GPU: pods * self.job.gpus, "cpu": pods * self.job.plan["cpu_milli"] / 1000}
        usage = {name: f"{amount:g}" for name, amount in usage.items() if amount}
        granted = {"name": "main", "count": pods, "flavors": dict.fromkeys(usage, flavor), "resourceUsage": usage}
        if nodes:
            values = [{"individual": {"prefix": "n", "roots": [name[1:] for name in nodes]}}]
            part = {"domainCount": len(nodes), "valuesPerLevel": values, "podCounts": {"universal": pods // len(nodes)}}
            granted["topologyAssignment"] = {"levels": ["kubernetes.io/hostname"], "slices": [part]}
        admission = {"clusterQueue": self.namespace, "podSetAssignments": [granted]}
        conditions = _conditions(QuotaReserved=True, Evicted=False, Preempted=False, Requeued=True)
        return self.patch(at, status={"admission": admission, **conditions})

    def answer(self, at, state, backoff=None):
        check = {"name": f"{PREFIX}-scan", "state": state, "message": "", "requeueAfterSeconds": backoff}
        return self.patch(at, status={"admissionChecks": [check]})

    def admit(self, at):
        return self.patch(at, status=_conditions(Admitted=True))

    def evict(self, at, reason="AdmissionCheck"):
        return self.patch(at, status=_conditions(Evicted=(True, reason, "")))

    def preempt(self, at, by, reason="InClusterQueue"):
        message = f"Preempted to accommodate a workload (UID: {by.workload.uid}, JobUID: x)"
        return self.patch(
            at, status=_conditions(Evicted=(True, "Preempted", message), Preempted=(True, reason, message))
        )

    def release(self, at):
        return self.patch(at, status={"admission": None, **_conditions(QuotaReserved=False, Admitted=False)})

    def deactivate(self, at):
        return self.patch(at, spec={"active": False})

    def finish(self, at):
        return self.patch(at, status=_conditions(Finished=True))


class KueueJob(Job):
    def spec(self):
        return super().spec() | {"priority": 0}

    def appear(self, at):
        super().appear(at)
        self.workload = Workload(self, at)
        return self

    def start(self, at, node="n0", **reservation):
        self.workload.reserve(at, **reservation).admit(at)
        for _ in range(reservation.get("pods", self.size)):
            self.pod(at).run(at, node)
        return self

    def stop(self, at):
        """Its pods leave, and its quota is released."""
        for pod in self.pods[-self.size :]:
            pod.delete(at).exit(at, 143).gone(at)
        self.workload.release(at)
        return self

    def succeed(self, at):
        for pod in self.pods[-self.size :]:
            pod.exit(at)
        self.complete(at).workload.finish(at)
        return self


class KueueHistory(History):
    scheduler, promises, job_type = "kueue", ("admission", "preemption", "topology"), KueueJob

    def __init__(self, path, **options):
        super().__init__(path, **options)
        self.members = {}
        self.manifest["related"] = {"Job": ["Workload"], "ResourceQuota": ["Workload", "ClusterQueue", "Cohort"]}
        self.manifest["watched"] = ["Job", "Pod", "Node", "Event", "ResourceQuota", "Lease", "Workload", "LocalQueue"]
        self.flavor, self.local_queues = Thing(self, 0, "ResourceFlavor", None, "gpu", spec={}), {}

    def _member(self, at, kind, name, nominal, borrow, lend, tenant=None, cpu="1k", **spec):
        share = {"name": GPU, "nominalQuota": nominal, "borrowingLimit": borrow, "lendingLimit": lend}
        spec["resourceGroups"] = [
            {"flavors": [{"name": "gpu", "resources": [share, {"name": "cpu", "nominalQuota": cpu}]}]}
        ]
        if (kind, name) in self.members:
            return self.members[kind, name].patch(at, spec=spec)
        body = {
            "metadata": {"labels": {"stormgpu.io/tenant": tenant}},
            "spec": spec,
            "status": _conditions(Active=True),
        }
        return self.members.setdefault((kind, name), Thing(self, at, kind, None, name, **body))

    def queue(self, tenant, nominal, borrow=None, lend=None, cohort="all", at=0, strict=False, **more):
        self.tenants[tenant] = Tenant(quota=nominal, order="strict" if strict else "best-effort")
        spec = {"cohortName": cohort, "queueingStrategy": "StrictFIFO" if strict else "BestEffortFIFO"}
        spec |= {"namespaceSelector": {}, **more}
        if tenant not in self.local_queues:
            local = Thing(self, at, "LocalQueue", f"storm-{tenant}", "jobs", spec={"clusterQueue": f"storm-{tenant}"})
            self.local_queues[tenant] = local
        return self._member(at, "ClusterQueue", f"storm-{tenant}", nominal, borrow, lend, tenant, **spec)

    def cohort(self, name, nominal=0, borrow=None, lend=None, parent=None):
        return self._member(0, "Cohort", name, nominal, borrow, lend, parentName=parent)


class VolcanoJob(Job):
    def spec(self):
        return super().spec() | {"schedulerName": "volcano"}

    def appear(self, at):
        least = self.plan["min_pods"] or self.size
        spec = {"tasks": [{"replicas": self.size, "template": {"spec": self.spec()}}], "minAvailable": least}
        self.object = Thing(self.history, at, "Job", self.namespace, self.name, spec=spec)
        spec = {"queue": self.namespace, "minMember": least, "priorityClassName": self.plan["priority"]}
        spec["minResources"] = {GPU: str(least * self.gpus), "cpu": f"{least * self.plan['cpu_milli']}m"}
        body = {"metadata": {"ownerReferences": [{"name": self.name}]}, "spec": spec, "status": {"phase": "Pending"}}
        self.group = Thing(self.history, at, "PodGroup", self.namespace, self.name, **body)
        return self

    def pod(self, at=None, index=None):
        pod = super().pod(at)
        pod.name = pod.name if index is None else f"{self.name}-work-{index}"
        return pod

    def enqueue(self, at=None):
        self.group.patch(self.due if at is None else at, status={"phase": "Inqueue"})
        return self

    def complete(self, at, restarts=0):
        self.object.patch(at, status={"succeeded": self.size, "retryCount": restarts, "state": {"phase": "Completed"}})
        return self


class VolcanoHistory(History):
    scheduler, promises, job_type = "volcano", ("admission", "preemption", "gang", "priority_order"), VolcanoJob
    groups = GROUPS | {"Job": "batch.volcano.sh"}

    def __init__(self, path, **options):
        super().__init__(path, **options)
        self.manifest["watched"] = [*WATCHED_WITH_QUEUES]
        self.classes = {name: Thing(self, 0, "PriorityClass", None, name, value=rank) for name, rank in RANKS.items()}

    def save(self, *checks):
        """A tenant whose queue the story does not tell of has one with no limits."""
        told = {thing.name for _, thing, _ in self.changes if thing.kind == "Queue"}
        for tenant in (each for each in self.tenants if f"storm-{each}" not in told):
            Thing(self, 0, "Queue", None, f"storm-{tenant}", metadata={"labels": {"stormgpu.io/tenant": tenant}})
        return super().save(*checks)

    def configure(self, actions="allocate, backfill", *plugins):
        config = {"actions": actions, "tiers": [{"plugins": [{"name": name} for name in plugins]}]}
        self.manifest["components"] = {"volcano-scheduler": Component(version="1", config=config)}

    def queue(self, tenant, capability, used=0):
        self.tenants[tenant] = Tenant(quota=capability)
        body = {"spec": {"capability": {GPU: capability}}, "status": {"allocated": {GPU: str(used)}}}
        return Thing(
            self, 0, "Queue", None, f"storm-{tenant}", metadata={"labels": {"stormgpu.io/tenant": tenant}}, **body
        )

    def evict(self, pod, at, why):
        Thing(
            self,
            at,
            "Event",
            pod.namespace,
            "e",
            reason="Evict",
            message=f"because of {why}",
            involvedObject={"uid": pod.uid},
        )
        pod.preempt(at)


class Claim(Thing):
    def __init__(self, pod, at, gpus):
        spec = {"devices": {"requests": [{"exactly": {"deviceClassName": DRIVER, "count": gpus}}]}}
        owner = {"ownerReferences": [{"uid": pod.uid}]}
        super().__init__(pod.history, at, "ResourceClaim", pod.namespace, f"{pod.name}-gpus", metadata=owner, spec=spec)

    def allocate(self, at, *devices, node="n0", **more):
        results = [{"driver": DRIVER, "pool": node, "device": f"gpu-{index}", **more} for index in devices]
        return self.patch(at, status={"allocation": {"devices": {"results": results}}})

    def free(self, at):
        return self.patch(at, status={"allocation": None})


class DraHistory(History):
    """Each node's first four GPUs are on one NUMA node, and the rest on another."""

    scheduler, promises = "dra", ("devices", "topology")

    def __init__(self, path):
        super().__init__(path, nodes={"n0": 0, "n1": 0})
        self.slices = {
            node: Thing(self, 0, "ResourceSlice", None, node, spec=self.offer(node, 8)) for node in self.nodes
        }
        for gpus in range(1, 9):
            spec = {"spec": {"devices": {"requests": [{"exactly": {"deviceClassName": DRIVER, "count": gpus}}]}}}
            Thing(self, 0, "ResourceClaimTemplate", "storm-a", f"gpus-{gpus}", spec=spec)

    @staticmethod
    def offer(node, gpus):
        devices = [{"name": f"gpu-{i}", "attributes": {"stormgpu.io/numaNode": {"int": i // 4}}} for i in range(gpus)]
        return {"driver": DRIVER, "nodeName": node, "devices": devices}

    def claiming(self, name, at, gpus, **plan):
        """A pod that has no claim yet."""
        spec = asking() | {"resourceClaims": [{"resourceClaimTemplateName": f"gpus-{gpus}"}]}
        return self.job(name, at, gpus=gpus, spec=spec, **plan).pod()

    def holding(self, name, at, *devices, node="n0", **plan):
        pod = self.claiming(name, at, len(devices), **plan)
        claim = Claim(pod, at, len(devices)).allocate(at, *devices, node=node)
        return pod.patch(at, status={"resourceClaimStatuses": [{"name": "gpus"}]}).run(at, node), claim
