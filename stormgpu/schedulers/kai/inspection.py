"""KAI on a user's cluster: its actions, its queues, and whom it might evict."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from stormgpu.errors import ToolError
from stormgpu.kube.api import Json
from stormgpu.kube.leaders import Leader
from stormgpu.rundir.manifest import Timer
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.inspection import Held, Inspection, Setting, named
from stormgpu.schedulers.kai.resources import QUEUES
from stormgpu.schedulers.kai.settings import STALENESS_FLAG, STOCK_STALENESS_S
from stormgpu.spec import units
from stormgpu.spec.policies import Tenant
from stormgpu.workloads.paths import at

ACTIONS = "allocate", "consolidation", "reclaim", "preempt", "stalegangeviction"
_NEVER_S = 999_999.0


def _actions(config: Json) -> set[str]:
    return {each.strip() for each in str(config.get("actions") or ",".join(ACTIONS)).split(",")}


def _flag(leader: Leader | None, name: str) -> str:
    words = " ".join(leader.arguments if leader else ()).replace("=", " ").split()
    return next((value for flag, value in pairwise(words) if flag == f"--{name}"), "")


def staleness(config: Json, seconds: float) -> dict[str, Timer]:
    """A gang that has lost a pod is left alone for ever if no action ends it."""
    return {"broken_gang": Timer(seconds if "stalegangeviction" in _actions(config) else _NEVER_S, STOCK_STALENESS_S)}


def _action(name: str) -> Setting:
    return Setting(f"action {name}", lambda config: name in _actions(config), "preemption")


@dataclass
class KaiInspection(Inspection):
    adapter: Adapter

    queues = QUEUES

    def settings(self, leader: Leader | None) -> Iterator[Setting]:
        made = [name for name, tenant in self.adapter.plan.tenants.items() if not tenant.queue]
        if made and _flag(leader, "full-hierarchy-fairness").lower() in ("false", "f", "0"):
            raise ToolError(
                f"tenant {made[0]}: this KAI ignores a queue with no parent (--full-hierarchy-fairness=false)",
                "Name one of the cluster's queues with the tenant's `queue`.",
            )
        uses, wanted = self.adapter.uses, _actions(self.adapter.configs()["kai-scheduler"])
        if "preempt" in wanted and "preemption" in uses and "preemption across tenants" not in uses:
            yield _action("preempt")
        if "reclaim" in wanted and uses & {"borrow", "weight"} and len(self.adapter.plan.tenants) > 1:
            yield _action("reclaim")

    def timers(self, config: Json | None, leader: Leader | None) -> dict[str, Timer]:
        seconds, given = STOCK_STALENESS_S, _flag(leader, STALENESS_FLAG)
        with contextlib.suppress(ValueError):
            seconds = _NEVER_S if given.startswith("-") else units.duration(given)
        return staleness(config or {}, seconds)

    def evictions(self, config: Json | None, leader: Leader | None) -> list[str]:
        """It heeds no `preemptionPolicy`, and these two actions heed no priority."""
        if config is None:
            return ["kai's conf cannot be read, and by default it evicts for any job"]
        found = sorted(_actions(config) & {"consolidation", "reclaim"})
        return [f"kai's action {name} evicts for any job" for name in found]

    def preempts_for(self, queue: Json, *, ranked: bool) -> bool:
        return True

    def queue(self, held: Held, name: str, tenant: Tenant) -> Json | None:
        queues = held[QUEUES]
        if any(at(each, "spec.parentQueue") == tenant.queue for each in queues):
            raise ToolError(f"tenant {name}: the Queue {tenant.queue} takes no jobs", "Name one of those under it.")
        queue = above = named(queues, name, "Queue", str(tenant.queue))
        # It ignores a queue whose ancestors are not all there.
        for _ in queues:
            if parent := at(above, "spec.parentQueue"):
                above = named(queues, name, f"parentQueue of {above['metadata']['name']}:", str(parent))
        return queue
