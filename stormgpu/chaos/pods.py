"""pod-kill: running pods crash, or are deleted."""

import math
import random

from stormgpu.chaos.injection import Injection, Missed, until
from stormgpu.kube.resources import PODS
from stormgpu.sim.protocol import CrashPods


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
            candidates.sort(key=lambda candidate: -candidate[0].plan.gpus_each)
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
