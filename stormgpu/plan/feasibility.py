"""Finds the jobs that can never run, so that nobody blames the scheduler for them."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from stormgpu.plan.operations import Amounts, PlannedNode, Submit
from stormgpu.plan.packing import Size, pack
from stormgpu.spec.policies import Tenant


class Feasibility:
    def __init__(
        self,
        nodes: Sequence[PlannedNode],
        tenants: Mapping[str, Tenant],
        timeout_s: float | None,
        *,
        simulated: bool,
    ) -> None:
        """What else real nodes offer is not looked at."""
        self._simulated = simulated
        self._node_types = Counter(replace(node, name="", pool="", rack=None) for node in nodes)
        self._quotas = {name: tenant.ceiling for name, tenant in tenants.items() if tenant.ceiling is not None}
        self._timeout_s = timeout_s
        self._obstacle = functools.lru_cache(maxsize=4096)(self._find_obstacle)
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first: dict[tuple[str, str], str] = {}

    def examine(self, job: Submit) -> None:
        least = job.needed_pods * job.gpus // job.pods
        obstacles = (
            self._obstacle(
                each.needed_pods,
                each.gpus_each or each.gpu_part,
                each.cpu_milli,
                each.memory_bytes,
                each.models,
                each.resources * self._simulated,
            )
            for each in job.parts()
        )
        if obstacle := next(filter(None, obstacles), None):
            self._note(job, obstacle)
        elif least > self._quotas.get(job.tenant, least):
            self._note(job, f"can never fit the quota of {job.tenant}, {self._quotas[job.tenant]} GPUs")
        if self._timeout_s is not None and job.at_s >= self._timeout_s:
            self._note(job, f"will not be submitted before the timeout of {self._timeout_s:g}s")

    def warnings(self) -> list[str]:
        return [
            f"load {load}: {count:,} job{'s' * (count > 1)} {reason} (first: {self._first[load, reason]})"
            for (load, reason), count in self._counts.items()
        ]

    def _note(self, job: Submit, reason: str) -> None:
        self._counts[job.load, reason] += 1
        self._first.setdefault((job.load, reason), job.job)

    def _find_obstacle(
        self, pods: int, gpus: float, cpu: int, memory: int, models: tuple[str, ...], others: Amounts
    ) -> str | None:
        room, model_exists = 0, False
        for node, count in self._node_types.items():
            if not models or node.model in models:
                model_exists = True
                room += count * pack(Size(gpus, cpu, memory), node, others).pods
                if room >= pods:
                    return None
        if not model_exists:
            return f"can never run: no node has the GPU model {' or '.join(models)}"
        if room:
            return "can never fit the cluster with all pods at once"
        wanted = ", ".join([*(name for name, _ in others), "GPUs, CPU and memory"])
        return f"can never fit a node: none has the {wanted} for one pod"
