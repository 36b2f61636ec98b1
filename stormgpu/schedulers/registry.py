"""The adapter of each scheduler."""

import pkgutil

from stormgpu.plan.build import Plan
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.fit import Fit
from stormgpu.spec.names import prefix_of
from stormgpu.spec.schedulers import scheduler_named


def adapter_class(scheduler: str) -> type[Adapter]:
    found: type[Adapter] = pkgutil.resolve_name(scheduler_named(scheduler).adapter)
    return found


def adapter_for(plan: Plan, run_id: str = "plan", fit: Fit | None = None) -> Adapter:
    plan = plan.with_node_prefix(f"{prefix_of(run_id)}-") if fit and fit.simulated else plan
    return adapter_class(plan.profile.scheduler)(plan, run_id, fit)
