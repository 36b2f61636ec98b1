"""Stories of KAI, with what its scheduler and pod grouper write."""

from stormgpu.rundir.manifest import Component, Timer
from stormgpu.spec.policies import Tenant
from tests.judge.history import GROUPS, RANKS, TIMERS, WATCHED_WITH_QUEUES, History, Job, Thing, groups_of


def shares(quota=0, limit=-1, **more):
    free = {"quota": -1, "limit": -1}
    return {"gpu": {"quota": quota, "limit": limit, "overQuotaWeight": 1}, "cpu": free, "memory": free} | more


class KaiJob(Job):
    group = None

    def spec(self):
        return super().spec() | {"schedulerName": "kai-scheduler"}

    def pod(self, at=None, index=None):
        """The first brings the job's PodGroup."""
        pod, at = super().pod(at, index), self.due if at is None else at
        if not self.plan.get("grouped", True):
            return pod
        spec = {"queue": self.namespace, "minMember": self.plan["min_pods"] or self.size}
        spec |= {
            "priorityClassName": self.plan["priority"] or "usual",
            "preemptibility": self.plan.get("preemptibility"),
        }
        self.group = self.group or Thing(self.history, at, "PodGroup", self.namespace, f"pg-{self.name}", spec=spec)
        return pod.patch(at, metadata={"annotations": {"pod-group-name": self.group.name}})

    def evict(self, at, action, by=None, *, moved=False, told=True, marked=False):
        """As it ships, KAI marks no victim."""
        for pod in self.pods:
            (pod.disrupt(at, "PreemptionByScheduler") if marked else pod).delete(at).exit(at, 143).gone(at)
            if moved:
                Thing(
                    self.history, at, "Event", self.namespace, "m", reason="Pipelined", involvedObject={"uid": pod.uid}
                )
        notes = {"evictor-action-type": action}
        notes |= {"evictor-pod-group-name": by.group.name, "evictor-pod-group-namespace": by.namespace} if by else {}
        about = {"uid": self.group.uid, "namespace": self.namespace, "name": self.group.name}
        body = {
            "message": f"Pod {self.namespace}/{self.pods[0].name} was preempted",
            "metadata": {"annotations": notes},
        }
        if told:
            Thing(self.history, at, "Event", self.namespace, "e", reason="Evict", involvedObject=about, **body)
        return self


class KaiHistory(History):
    scheduler, promises, job_type = "kai", ("preemption", "gang", "priority_order"), KaiJob
    groups = GROUPS | groups_of("kai")

    def __init__(self, path, **options):
        super().__init__(path, **options)
        self.manifest["watched"] = [*WATCHED_WITH_QUEUES, "BindRequest"]
        self.manifest["timers"] = TIMERS | {"broken_gang": Timer(60, 60)}
        self.configure("allocate, consolidation, reclaim, preempt")
        self.queues = {}
        for name, rank in {**RANKS, "usual": 0, "build": 100}.items():
            Thing(self, 0, "PriorityClass", None, name, value=rank)

    def configure(self, actions):
        self.manifest["components"] = {"kai-scheduler": Component(version="1", config={"actions": actions})}

    def queue(self, name, quota=0, limit=-1, parent=None, *, tenant=True, at=0, **more):
        spec = {"resources": shares(quota, limit, **more), "parentQueue": parent and f"storm-{parent}"}
        if name in self.queues:
            return self.queues[name].patch(at, spec=spec)
        if tenant:
            self.tenants[name] = Tenant(quota=quota, borrow=None if limit < 0 else limit - quota)
        metadata = {"labels": {"stormgpu.io/tenant": name} if tenant else {}}
        self.queues[name] = Thing(self, at, "Queue", None, f"storm-{name}", metadata=metadata, spec=spec)
        return self.queues[name]

    def save(self, *checks):
        for tenant in self.tenants.keys() - self.queues.keys():
            self.queue(tenant)
        return super().save(*checks)
