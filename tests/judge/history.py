"""Writes a real run directory from a short story.

Things may be told in any order. They happen in order of time, and those at one time in the order told, each with the
next resourceVersion.
"""

import copy
import json

from stormgpu.judge.database import open_database
from stormgpu.judge.evaluation import evaluate
from stormgpu.judge.query import select
from stormgpu.judge.verdict import judge
from stormgpu.kube.resources import BUILT_IN
from stormgpu.rundir import tables
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.manifest import Component, Manifest, Source, Timer
from stormgpu.spec.catalog import catalog
from stormgpu.spec.policies import Tenant
from stormgpu.spec.profile import Check, Profile
from stormgpu.spec.schedulers import programs, scheduler_named

RUN = "20260101-000000-abc123"
STARTED_AT = 1_767_225_600.0
GPU = "nvidia.com/gpu"
WATCHED_WITH_QUEUES = "Job", "Pod", "Node", "Event", "ResourceQuota", "PodGroup", "Queue", "PriorityClass"
TIMERS = {
    "node_grace": Timer(6, 50),
    "leader_lease": Timer(4, 15),
    "leader_renew_deadline": Timer(3, 10),
    "leader_retry": Timer(1, 2),
}


def groups_of(*names):
    """By kind. Where two of these schedulers have one of the same name, it is the last one's."""
    return {r.kind: r.group for r in (*(r for each in names for r in scheduler_named(each).resources), *BUILT_IN)}


GROUPS = groups_of("dra", "kueue", "volcano") | {"Owner": "stormgpu.io"}
RANKS = {"low": 1, "high": 9}


def check(name, **settings):
    """As in a profile: check("queue_wait", p95=10, tenant="a")."""
    options = {key: settings.pop(key) for key in catalog()[name].options if key in settings}
    [(stat, limit)] = settings.items() or [(None, None)]
    return Check(name=name, stat=stat, limit=limit, options=options)


def column(result, *names):
    """The offending rows, cut down to some columns."""
    return [row[names[0]] if len(names) == 1 else tuple(row[name] for name in names) for row in result.rows]


def outcome(result):
    """`fail`, `inconclusive`, `excused`, or `kept` for a pass that needed no excuse."""
    return result.verdict if result.verdict != "pass" else "excused" if result.excused else "kept"


def _merge(target, patch):
    for key, value in patch.items():
        if key == "conditions":
            target[key] = list({each["type"]: each for each in [*target.get(key, []), *value]}.values())
        elif isinstance(value, dict):
            target[key] = _merge(target.get(key) or {}, value)
        else:
            target[key] = value
    return target


def _condition(kind, status="True", reason=None):
    return {"conditions": [{"type": kind, "status": status, "reason": reason}]}


class Thing:
    def __init__(self, history, at, kind, namespace, name, **body):
        self.history, self.kind, self.namespace, self.name = history, kind, namespace, name
        self.uid, self.group = f"uid-{len(history.changes)}", history.groups[kind]
        for _, other, _ in history.changes if "involvedObject" in body else ():
            if other.uid == body["involvedObject"].get("uid"):
                body["involvedObject"] = {"kind": other.kind, **body["involvedObject"]}
        self.patch(at, **_merge({"kind": kind, "metadata": {"name": name, "namespace": namespace}}, body))

    def patch(self, at, **patch):
        self.history.changes.append((at, self, patch))
        return self

    def gone(self, at):
        self.history.changes.append((at, self, None))
        return self


class Node(Thing):
    def __init__(self, history, name, gpus, model="H100", rack=None, at=0):
        size = {"cpu": "96", "memory": "768Gi", "pods": "110", GPU: str(gpus)}
        labels = {"stormgpu.io/pool": "pool", "nvidia.com/gpu.product": model, "stormgpu.io/rack": rack}
        status = {"capacity": size, "allocatable": size, **_condition("Ready")}
        super().__init__(history, at, "Node", None, name, metadata={"labels": labels}, spec={}, status=status)

    def down(self, at):
        return self.patch(at, status=_condition("Ready", "Unknown")).taint(at, "NoSchedule", "NoExecute")

    def up(self, at, still=()):
        return self.patch(at, status=_condition("Ready")).taint(at, *still)

    def taint(self, at, *effects):
        taints = [{"key": "node.kubernetes.io/unreachable", "effect": effect} for effect in effects]
        return self.patch(at, spec={"taints": taints})

    def offer(self, at, gpus):
        return self.patch(at, status={"allocatable": {GPU: str(gpus)}})


def asking(gpus=0, **requests):
    """A pod's spec."""
    requests = {name: str(amount) for name, amount in {GPU: gpus, **requests}.items() if amount}
    return {"containers": [{"name": "work", "resources": {"requests": requests}}]}


class Pod(Thing):
    def __init__(self, history, at, namespace, name, gpus, labels, spec=None, **metadata):
        body = {
            "metadata": {"labels": labels, **metadata},
            "spec": spec or asking(gpus),
            "status": {"phase": "Pending"},
        }
        super().__init__(history, at, "Pod", namespace, name, **body)

    def ready(self, at, state=True):
        return self.patch(at, status=_condition("Ready", str(state)))

    def unschedulable(self, at):
        return self.patch(at, status=_condition("PodScheduled", "False", "Unschedulable"))

    def bind(self, at, node="n0"):
        return self.patch(at, spec={"nodeName": node}, status=_condition("PodScheduled"))

    def run(self, at, node="n0"):
        return self.bind(at, node).patch(at, status={"phase": "Running"})

    def exit(self, at, code=0):
        containers = [{"name": "work", "state": {"terminated": {"exitCode": code}}}]
        return self.patch(at, status={"phase": "Failed" if code else "Succeeded", "containerStatuses": containers})

    def delete(self, at, grace=30):
        metadata = {"deletionTimestamp": "2026-01-01T00:00:00Z", "deletionGracePeriodSeconds": grace}
        return self.patch(at, metadata=metadata)

    def disrupt(self, at, reason):
        return self.patch(at, status=_condition("DisruptionTarget", reason=reason))

    def evict(self, at, grace=30):
        return self.disrupt(at, "DeletionByTaintManager").delete(at, grace)

    def preempt(self, at, code=143):
        return self.disrupt(at, "PreemptionByScheduler").delete(at).exit(at, code).gone(at)


class Job:
    """A planned job. Its `gpus` are per pod."""

    def __init__(self, history, name, due, gpus, pods, kind, tenant, plan):
        self.plan = plan
        self.history, self.name, self.due, self.gpus, self.size, self.kind = history, name, due, gpus, pods, kind
        self.namespace = f"storm-{tenant}"
        self.labels = {"stormgpu.io/run": RUN, "stormgpu.io/job": name, "stormgpu.io/tenant": tenant}
        self.pods, self.object = [], None

    def request(self, at, outcome="ok", status=201, message=""):
        requests = self.history.rows["requests"]
        attempt = 1 + sum(row[2] == self.name for row in requests)
        requests.append(("create", self.kind, self.name, attempt, self.due, at, at, status, outcome, message))
        return self

    def spec(self):
        """That of its pods, as the adapters make it from the plan."""
        plan = self.plan
        spec = asking(
            self.gpus,
            cpu=plan["cpu_milli"] and f"{plan['cpu_milli']}m",
            memory=plan["memory_bytes"],
            **plan["requests"],
        )
        spec |= {
            "terminationGracePeriodSeconds": plan["grace_s"],
            "priority": RANKS.get(plan["priority"], 0),
            "affinity": {},
        }
        required = "requiredDuringSchedulingIgnoredDuringExecution"
        if plan["models"]:
            term = {"matchExpressions": [{"key": "nvidia.com/gpu.product", "operator": "In", "values": plan["models"]}]}
            spec["affinity"]["nodeAffinity"] = {required: {"nodeSelectorTerms": [term]}}
        if self.history.scheduler in ("kube", "dra") and plan["topology"] in ("rack", "node"):
            spec["affinity"]["podAffinity"] = {required: [{"topologyKey": plan["topology"]}]}
        return copy.deepcopy(spec | plan["spec"])

    def appear(self, at):
        spec = {"parallelism": self.size, "completions": self.size, "template": {"spec": self.spec()}}
        spec["backoffLimit"] = 0 if self.plan["fails"] else 1_000_000
        self.object = Thing(
            self.history, at, "Job", self.namespace, self.name, metadata={"labels": self.labels}, spec=spec
        )
        return self

    def pod(self, at=None, index=None):
        name = self.name if self.kind == "Pod" else f"{self.name}-{len(self.pods)}"
        at = self.due if at is None else at
        metadata = (
            {"ownerReferences": [{"kind": "Job", "name": self.name, "uid": self.object.uid}]} if self.object else {}
        )
        metadata["annotations"] = {} if index is None else {"batch.kubernetes.io/job-completion-index": str(index)}
        self.pods.append(Pod(self.history, at, self.namespace, name, self.gpus, self.labels, self.spec(), **metadata))
        return self.pods[-1]

    def complete(self, at, successes=None):
        self.object.patch(at, status={"succeeded": successes or self.size, **_condition("Complete")})
        return self

    def fail(self, at):
        self.object.patch(at, status=_condition("Failed"))
        return self


class History:
    """Two nodes of 8 GPUs, n0 and n1, watched until `end`. Change `manifest` to tell of an unusual run."""

    scheduler, promises, job_type, groups = "kube", (), Job, GROUPS
    # Many batches, as a real run has, so that a test can cut between them.
    batch_rows = 4

    def __init__(self, path, nodes=None, end=100):
        self.path, self.end = path, end
        self.changes, self.rows = [], {name: [] for name in tables.CAPTURE}
        self.plan = {name: [] for name in tables.PLAN}
        self.tenants, self.quotas, self.manifest, self.repeat = {}, {}, {}, 1
        # More keys of the profile.
        self.profile = {}
        sizes = {"n0": 8, "n1": 8} if nodes is None else nodes
        self.nodes = {name: Node(self, name, gpus) for name, gpus in sizes.items()}

    def job(self, name, due=0, *, gpus=1, pods=1, kind="Job", tenant="a", sent=True, **plan):
        self.tenants.setdefault(tenant, Tenant())
        row = {"load": "work", "priority": None, "cpu_milli": 0, "memory_bytes": 0, "models": [], "runtime_s": None}
        row |= {"fails": False, "grace_s": 30, "shutdown_s": 0, "lockstep": False}
        row |= {"min_pods": None, "topology": None, "origin": None, "time_limit_s": None, "bypass": None}
        row |= {"site_wait_s": None, "speedup": 1, "deadline_s": None, "after_loads": [], "after_jobs": []}
        row |= {"requests": {}, "spec": {}, **plan}
        row |= {"at_s": due, "job": name, "tenant": tenant, "kind": kind, "pods": pods, "gpus": gpus * pods}
        self.plan["jobs"].append(tuple(row.get(name) for name in tables.PLAN["jobs"].names))
        job = self.job_type(self, name, due, gpus, pods, kind, tenant, row)
        if sent:
            job.request(due)
        return job.appear(due) if sent and kind == "Job" else job

    def ran(self, name, due=0, start=None, until=None, node="n0", **plan):
        """A job whose pods all start at `start`, and succeed at `until` if that is given."""
        job = self.job(name, due, **plan)
        for _ in range(job.size):
            pod = job.pod()
            if start is not None and start > due:
                pod.unschedulable(due)
            pod.run(due if start is None else start, node)
            if until is not None:
                pod.exit(until)
        return job.complete(until) if until is not None and job.kind == "Job" else job

    def waiting(self, name, due=0, **plan):
        """A job whose pod is found not to fit."""
        job = self.job(name, due, **plan)
        job.pod().unschedulable(due)
        return job

    def quota(self, hard, used=0, at=0, tenant="a"):
        status = {"hard": {f"requests.{GPU}": str(hard)}, "used": {f"requests.{GPU}": str(used)}}
        if tenant in self.quotas:
            return self.quotas[tenant].patch(at, status=status)
        self.tenants[tenant] = Tenant(quota=int(str(hard).replace("k", "000")))
        body = {"metadata": {"labels": {"stormgpu.io/tenant": tenant}}, "status": status}
        self.quotas[tenant] = Thing(self, at, "ResourceQuota", f"storm-{tenant}", "gpus", **body)
        return self.quotas[tenant]

    def fault(self, kind, target, at, until=None, *, steps=("injected", "confirmed", "healed", "restored"), **keys):
        """Without `until` it lasts for ever. Either way it is healed, at the latest just after the end."""
        component = target.rpartition("-")[0]
        component = component if component in (*programs(), "apiserver", "etcd") else None
        component = "operator" if kind in ("quota-change", "queue-pause", "job-stop") else component
        name = f"{kind}-{len(self.plan['faults']) + 1}"
        self.plan["faults"].append(
            (at, name, kind, component, None if until is None else until - at, json.dumps({"fault": keys}))
        )
        healed = self.end + 0.5 if until is None else min(until, self.end + 0.5)
        times = {"injected": at, "confirmed": at, "missed": healed, "healed": healed, "restored": healed}
        self.rows["fault_steps"] += [(times[step], name, step, [target], "") for step in steps]

    def edit(self, at, verb, target, **keys):
        self.fault(f"object-{verb}", target, at, at)
        self.plan["faults"][-1] = (*self.plan["faults"][-1][:3], "operator", 0, json.dumps({"fault": keys}))

    def missed_fault(self, kind, target, at, until):
        self.fault(kind, target, at, until, steps=("injected", "healed", "missed", "restored"))

    def write(self, at, replica, resource="pods/binding", status=201):
        """A line of the API server's audit log."""
        component = replica.rpartition("-")[0]
        where = (
            ("kube-system", component.replace("controller-manager", "kube-controller-manager"))
            if resource == "leases"
            else ("storm-a", "some-pod")
        )
        self.rows["writes"].append((at, at, component, replica, "create", resource, *where, status))

    def lead(self, replica, since, until):
        self.manifest["components"] = {replica.rpartition("-")[0]: Component(version="1.34.3", replicas=2)}
        for at in range(since, until + 1):
            self.write(at, replica, "leases", 200)

    def gap(self, kind, since, until):
        """What happens to that kind in between goes unheard, and a LIST ends it."""
        self.rows["gaps"].append((kind, since, until, "the watch expired (410 Gone)", True, self.groups.get(kind)))

    def _events(self):
        gaps = [gap[:3] for gap in self.rows["gaps"] if gap[4]]
        relists = [(until, kind, None) for kind, _, until in gaps]
        objects = {}

        def row(at, thing, change, listed):
            body = objects[thing]
            version = body["metadata"]["resourceVersion"]
            whose = thing.namespace, thing.name, thing.uid
            return at, thing.kind, change, *whose, version, listed, json.dumps(body), thing.group

        for version, (at, thing, patch) in enumerate(sorted(relists + self.changes, key=lambda each: each[0]), 100):
            if isinstance(thing, str):
                yield from (row(at, each, "ADDED", True) for each in objects if each.kind == thing)
                continue
            change = "DELETED" if patch is None else "MODIFIED" if thing in objects else "ADDED"
            _merge(objects.setdefault(thing, {}), patch or {})
            objects[thing]["metadata"] |= {"uid": thing.uid, "resourceVersion": str(version)}
            if not any(kind == thing.kind and since < at < until for kind, since, until in gaps):
                yield row(at, thing, change, at == 0 and change == "ADDED" and thing.kind in ("Node", "ResourceQuota"))
            if patch is None:
                del objects[thing]

    def save(self, *checks):
        rows = {**self.rows, "events": list(self._events())}
        fields = {
            "id": RUN,
            "stormgpu": "0",
            "command": [],
            "profile": Profile(
                name="story", tenants=self.tenants, checks=list(checks), repeat=self.repeat, **self.profile
            ),
            "seed": 0,
            "scheduler": self.scheduler,
            "promises": ["capacity", "quota", "single_leader", *self.promises],
            "watched": ["Job", "Pod", "Node", "Event", "ResourceQuota", "Lease"],
            "namespaces": {tenant: f"storm-{tenant}" for tenant in self.tenants},
            "priorities": RANKS,
            "planned_jobs": len(self.plan["jobs"]),
            "planned_faults": len(self.plan["faults"]),
            "timers": TIMERS,
            "sources": {"run": Source(rows={name: len(each) for name, each in rows.items()})},
            "started_at": STARTED_AT,
            "ended": "settled",
            "end_s": self.end,
        }
        run = RunDir.create(self.path, Manifest(**fields | self.manifest))
        writers = [(writer, rows[name]) for name, writer in run.capture_writers("run").items()]
        for writer, table in writers + [(run.plan_writer(name), table) for name, table in self.plan.items()]:
            for count, row in enumerate(table, 1):
                writer.append(row)
                if count % self.batch_rows == 0:
                    writer.flush()
            writer.close()
        return self.path

    def judge(self, *checks):
        """Saves the run with these checks in its profile, and gives every result by id."""
        return judged(self.save(*checks))

    def only(self, name, **settings):
        """The result of one check, run as if unasked, with no regard to gaps or premises."""
        with open_database(self.path if self.path.exists() else self.save()) as db:
            return evaluate(db, catalog()[name], check(name, **settings), named=False).result

    def sql(self, *queries):
        with open_database(self.save()) as db:
            answers = [list(select(db.sql, query, "the test")[1]) for query in queries]
        return answers[0] if len(answers) == 1 else answers


class Judged(dict):
    def __init__(self, result):
        super().__init__({each.id: each for each in result.checks})
        self.result, self.verdict = result, result.verdict

    def not_passed(self):
        return {name: each.verdict for name, each in self.items() if each.verdict != "pass"}

    def of(self, name):
        """The verdict and value of each use of one check."""
        return [(each.verdict, each.measured) for each in self.values() if each.name == name]


def judged(path, *extra):
    return Judged(judge(path, extra)[path])
