"""The adapter for each name of `--scheduler`."""

from stormgpu.plan.build import Plan
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.dra import Dra
from stormgpu.schedulers.kube import Kube
from stormgpu.schedulers.kueue import Kueue
from stormgpu.schedulers.volcano import Volcano

_ADAPTERS: dict[str, type[Adapter]] = {"kube": Kube, "dra": Dra, "kueue": Kueue, "volcano": Volcano}


def adapter_for(plan: Plan, run_id: str = "plan") -> Adapter:
    return _ADAPTERS[plan.profile.scheduler](plan, run_id)
