"""The adapter for each name of `--scheduler`."""

from stormgpu.plan.build import Plan
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.dra import Dra
from stormgpu.schedulers.fit import Fit
from stormgpu.schedulers.kube import Kube
from stormgpu.schedulers.kueue import Kueue
from stormgpu.schedulers.volcano import Volcano
from stormgpu.spec.names import prefix_of

_ADAPTERS: dict[str, type[Adapter]] = {"kube": Kube, "dra": Dra, "kueue": Kueue, "volcano": Volcano}


def lacks(scheduler: str) -> dict[str, str]:
    return _ADAPTERS[scheduler].lacks


def adapter_for(plan: Plan, run_id: str = "plan", fit: Fit | None = None) -> Adapter:
    plan = plan.with_node_prefix(f"{prefix_of(run_id)}-") if fit and fit.simulated else plan
    return _ADAPTERS[plan.profile.scheduler](plan, run_id, fit)
