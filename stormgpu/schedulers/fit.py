"""How a run's objects are fitted to a cluster that others use."""

from typing import Literal

import msgspec

from stormgpu.kube.selectors import Requirement
from stormgpu.spec.gpus import GpuNames

# Our priorities keep their order and start here, so that they are below everyone else's.
FLOOR = -2_000_000_000


class Existing(msgspec.Struct, frozen=True, kw_only=True):
    """What was found of the queue and the priority class that a tenant names."""

    # Where its jobs are booked.
    queue: str | None = None
    priority: int | None = None
    # It is of a kind of the scheduler's own, and not a PriorityClass.
    for_workloads: bool = False


class Fit(msgspec.Struct, frozen=True, kw_only=True):
    openshift: bool = False
    # The run brings nodes of its own.
    simulated: bool = False
    # The nodes that its pods may use.
    requirements: list[Requirement] = []
    preempts: Literal["anyone", "own", "nobody"] = "own"
    existing: dict[str, Existing] = {}
    # The labels without which the scheduler ignores a namespace. None if its settings could not be read.
    opt_in: dict[str, str] | None = {}
    # Those that the GPUs of its real nodes have, if pods claim them.
    device_attributes: list[str] | None = None
    gpu: GpuNames = GpuNames()
    # It serves DeviceTaintRules.
    taint_rules: bool = False
