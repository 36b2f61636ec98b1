"""pod-kill: running pods crash, or are deleted."""

import math
import random
from collections.abc import Collection

from stormgpu.chaos.injection import Injection, Missed, until
from stormgpu.chaos.methods import (
    FaultKind,
    Impossible,
    Method,
)
from stormgpu.kube.resources import PODS
from stormgpu.sim.protocol import CrashPods
from stormgpu.spec import limits, names
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import Fault
from stormgpu.spec.language.fault_keys import common
from stormgpu.spec.profile import LabSettings
from stormgpu.spec.shapes import Fields, Key, Mistakes
from stormgpu.spec.site import Site


class PodKill(Injection):
    undo = "nothing: their Jobs replace the pods"

    async def aim(self) -> None:
        fault, nodes = self.fault, set(self.plan.nodes)
        candidates = sorted(
            (
                (job, pod)
                for job, pod in self.live.pods()
                if pod.running and not pod.deleting and (not nodes or pod.node in nodes)
                if fault.job in (None, job.plan.job) and fault.load in (None, job.plan.load)
                if fault.index in (None, pod.rank)
            ),
            key=lambda candidate: candidate[1].name,
        )
        if not candidates:
            raise Missed("no such pod was running")
        random.Random(self.plan.seed).shuffle(candidates)
        if fault.pick == "busiest":
            candidates.sort(key=lambda candidate: -candidate[1].gpus)
        count = math.ceil(fault.share * len(candidates)) if fault.share else fault.count or 1
        self._victims = candidates[:count]
        self.targets = [pod.name for _, pod in self._victims]

    async def inject(self) -> None:
        if self.cluster.nodes and not self.fault.graceful:
            await self.cluster.nodes.ask(CrashPods([pod.uid for _, pod in self._victims], self.fault.exit_code))
            return
        for _, pod in self._victims:
            options = {"preconditions": {"uid": pod.uid}, **({} if self.fault.graceful else {"gracePeriodSeconds": 1})}
            await self.request("DELETE", PODS.path(pod.namespace, pod.name), options)

    async def landed(self) -> str:
        early_success = self.fault.exit_code == 0

        def hit() -> int:
            """A pod may have succeeded just before the blow."""
            return sum(
                job.pods[pod.uid].deleting if pod.uid in job.pods else (pod.uid in job.succeeded) == early_success
                for job, pod in self._victims
            )

        await until(hit)
        return "pods succeeded" if early_success else "pods failed or are terminating"

    async def restored(self) -> None:
        pass


class _Kind(FaultKind):
    keys = common("nodes", "pool", "rack", "count", "share", "job", "graceful") | {
        "load": Key(s.reference(names.LOAD), "Only this load's pods."),
        "index": Key(s.whole(0, limits.PODS_PER_JOB - 1), "Which pod of a gang, from 0."),
        "exit_code": Key(s.whole(0, 255), "How a simulated pod exits; 0 is an early success."),
    }
    lasts_s = 0.0
    disturbs = ("pods",)

    def rules(self, fields: Fields) -> Mistakes:
        if fields.get("graceful") and "exit_code" in fields:
            yield "exit_code", "a pod that is deleted is stopped, and does not choose how it exits"

    def defaults(self, fields: Fields, lab: LabSettings) -> Fields:
        return {} if "share" in fields else {"count": fields.get("count", 1)}

    def method(self, fault: Fault, site: Site | None, static: Collection[str]) -> Method:
        if fault.exit_code is not None and site and not site.simulate_nodes:
            raise Impossible("`exit_code` needs --simulate-nodes")
        return Method(PodKill, "kills pods of the run")


KIND = _Kind()
