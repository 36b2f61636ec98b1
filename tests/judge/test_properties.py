"""The SQL against plain Python, on generated stories.

Opening a run is the costly part, so each story is long. Many steps share an instant, where only versions order them.
"""

import json
import random
from collections import Counter
from dataclasses import dataclass, field

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from stormgpu.judge.database import open_database
from stormgpu.judge.query import select
from stormgpu.kube.watch import Identity
from stormgpu.live.state import Live
from stormgpu.plan.build import make_plan
from stormgpu.plan.operations import Submit
from stormgpu.rundir import tables
from stormgpu.spec.load import load_profile
from tests.judge.history import History, Job, Pod, column
from tests.program import write_profile

NODES = {"n0": 8, "n1": 8, "n2": 4}
QUOTAS = {"a": 12, "b": 20}
STEPS = 150
# No pod outstays it, which would end its charge.
GRACE_S = 1000
OVER = ("succeeded", "failed", "deleted")

seeds = given(seed=st.integers(0, 2**32))


def quick(examples):
    return settings(max_examples=examples, derandomize=True, database=None, deadline=None, phases=[Phase.generate])


@dataclass
class ModelJob:
    told: Job
    tenant: str
    submitted_s: float
    admitted_s: float | None = None
    started_s: float | None = None
    finished_s: float | None = None
    ending: str | None = None
    successes: int = 0
    preemptions: int = 0
    pods: list["ModelPod"] = field(default_factory=list)

    @property
    def whole(self):
        return self.successes + sum(pod.stage == "running" for pod in self.pods) >= self.told.size

    @property
    def missing(self):
        return self.told.size - self.successes - sum(pod.stage != "deleting" for pod in self.pods)

    @property
    def state(self):
        return self.ending or ("running" if self.whole else "pending")


@dataclass(eq=False)
class ModelPod:
    told: Pod
    job: ModelJob
    stage: str = "pending"
    node: str | None = None


class Model:
    """A cluster that takes random steps, tells them to a History, and keeps its own books.

    A `careful` one fills nodes and quotas to the brim and never beyond.
    """

    def __init__(self, folder, seed, careful=False):
        self.random, self.careful = random.Random(seed), careful
        self.h = History(folder / "run", NODES, end=STEPS + 10)
        self.now, self.jobs, self.pods = 1, [], []
        self.bindings, self.charges, self.overcommits, self.excesses = 0, 0, [], []
        for tenant, quota in QUOTAS.items():
            self.h.quota(quota, tenant=tenant)
        for _ in range(STEPS):
            self.now += self.random.random() < 0.3
            if self.pods and self.random.random() < 0.7:
                self.advance(self.random.choice(self.pods))
            elif short := [job for job in self.jobs if job.missing and not job.ending and self.fits_quota(job)]:
                self.create(self.random.choice(short))
            else:
                self.submit()

    def charged(self, tenant):
        return sum(pod.job.told.gpus for pod in self.pods if pod.job.tenant == tenant)

    def fits_quota(self, job):
        return not self.careful or self.charged(job.tenant) + job.told.gpus <= QUOTAS.get(job.tenant, float("inf"))

    def submit(self):
        kind, pods = self.random.choice([("Pod", 1), ("Job", 1), ("Job", 2), ("Job", 3)])
        tenant, gpus = self.random.choice([*QUOTAS, "free"]), self.random.choice([0, 1, 2, 4, 4, 8])
        told = self.h.job(f"j{len(self.jobs)}", self.now, gpus=gpus, pods=pods, kind=kind, tenant=tenant)
        self.jobs.append(ModelJob(told, tenant, self.now))

    def create(self, job):
        pod = ModelPod(job.told.pod(self.now), job)
        self.pods.append(pod)
        job.pods.append(pod)
        if len(job.told.pods) == job.told.size:
            job.admitted_s = self.now
        if job.told.gpus and job.tenant in QUOTAS:
            self.charges += 1
            if self.charged(job.tenant) > QUOTAS[job.tenant]:
                self.excesses.append((job.tenant, self.now, pod.told.name, self.charged(job.tenant)))

    def advance(self, pod):
        job, roll = pod.job, self.random.random()
        if pod.stage == "deleting":
            # A pod that is told to stop may exit with 0.
            if pod.node:
                pod.told.exit(self.now, self.random.choice([0, 143]))
            pod.told.gone(self.now)
            self.end(pod, "deleted")
        elif roll < 0.1 or job.ending:
            if pod.node and job.told.size == 1 and not job.preemptions:
                pod.told.disrupt(self.now, "PreemptionByScheduler")
                job.preemptions += 1
            pod.told.delete(self.now, GRACE_S)
            pod.stage = "deleting"
        elif pod.stage == "pending":
            self.bind(pod, self.random.choice(list(NODES)))
        elif pod.stage == "bound":
            pod.told.run(self.now, pod.node)
            pod.stage = "running"
            if job.whole and job.started_s is None:
                job.started_s = self.now
        else:
            pod.told.exit(self.now, int(roll < 0.3))
            self.end(pod, "failed" if roll < 0.3 else "succeeded")

    def bind(self, pod, node):
        gpus = pod.job.told.gpus
        held = gpus + sum(each.job.told.gpus for each in self.pods if each.node == node)
        if self.careful and held > NODES[node]:
            pod.told.unschedulable(self.now)
            return
        pod.told.bind(self.now, node)
        pod.stage, pod.node = "bound", node
        self.bindings += 1
        if gpus and held > NODES[node]:
            self.overcommits.append((node, self.now, held))

    def end(self, pod, how):
        job = pod.job
        self.pods.remove(pod)
        job.pods.remove(pod)
        job.successes += how == "succeeded"
        if job.told.kind == "Job":
            if job.successes == job.told.size:
                job.told.complete(self.now)
            elif how == "failed" and self.random.random() < 0.5:
                job.told.fail(self.now)
            else:
                return
        job.ending, job.finished_s = how, self.now


@quick(5)
@seeds
def test_overcommits_and_excess_charges_are_exactly_the_models(tmp_path_factory, seed):
    model = Model(tmp_path_factory.mktemp("story"), seed)
    results = model.h.judge()
    for name, examined, expected, columns in [
        ("gpu_overcommit", model.bindings, model.overcommits, ("node", "t_s", "bound")),
        ("quota_respected", model.charges, model.excesses, ("tenant", "t_s", "charged", "total")),
    ]:
        result = results[name]
        assert (result.examined, result.violations) == (examined, len(expected))
        assert column(result, *columns) == expected[:20]
        assert (result.verdict == "fail") == bool(expected)


@quick(2)
@seeds
def test_a_careful_scheduler_is_never_blamed(tmp_path_factory, seed):
    results = Model(tmp_path_factory.mktemp("story"), seed, careful=True).h.judge()
    assert (results["gpu_overcommit"].verdict, results["quota_respected"].verdict) == ("pass", "pass")


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    profile = write_profile(tmp_path_factory.mktemp("plan"), load=[{"name": "work", "jobs": 1}])
    return make_plan(load_profile(str(profile)))


@quick(6)
@seeds
def test_the_model_the_jobs_view_and_the_live_state_agree(tmp_path_factory, plan, seed):
    model = Model(tmp_path_factory.mktemp("story"), seed)
    fields = ("state", "submitted_s", "admitted_s", "started_s", "finished_s", "preemptions")
    with open_database(model.h.save()) as db:
        view = {job: rest for job, *rest in select(db.sql, f"SELECT job, {', '.join(fields)} FROM jobs", "jobs")[1]}
        events = db.sql.execute("SELECT kind, type, uid, object FROM events ORDER BY resource_version").fetchall()
    assert view == {job.told.name: [getattr(job, name) for name in fields] for job in model.jobs}

    live = Live(plan)
    for row in model.h.plan["jobs"]:
        planned = dict(zip(tables.PLAN["jobs"].names, row, strict=True))
        live.expect(Submit(**{key: planned[key] for key in ("at_s", "job", "load", "tenant", "kind", "pods", "gpus")}))
    for kind, change, uid, body in events:
        # The API server leaves out what is null.
        body = json.loads(body, object_hook=lambda each: {key: each[key] for key in each if each[key] is not None})
        live.hear(kind, [(change, Identity(uid=uid), json.dumps(body))], False)
    states = {job: state for job, (state, *_) in view.items()}
    unfinished = {job: state for job, state in states.items() if state not in OVER}
    assert {name: "running" if job.running else "pending" for name, job in live.jobs.items()} == unfinished
    counts = Counter(states.values())
    assert live.tally()[:3] == (counts["pending"], counts["running"], len(states) - len(unfinished))
