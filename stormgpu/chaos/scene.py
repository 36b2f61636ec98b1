"""What every fault is given, and what it must be able to do."""

import abc
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from stormgpu.kube.api import Json
from stormgpu.lab.wiring import LEASE_NAMESPACE
from stormgpu.live.neighbours import Neighbours
from stormgpu.live.state import Live
from stormgpu.plan.operations import Inject
from stormgpu.rundir.journal import Step
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.admission import AdmissionChecks
from stormgpu.spec.faults import Fault
from stormgpu.spec.policies import Tenant
from stormgpu.spec.schedulers import programs
from stormgpu.spec.site import Site
from stormgpu.target.cluster import Cluster
from stormgpu.target.undo import Hands


@dataclass
class Scene:
    adapter: Adapter
    cluster: Cluster
    live: Live
    neighbours: Neighbours
    admission: AdmissionChecks
    fault_image: str
    # None in the lab.
    site: Site | None
    say: Callable[[str], None]
    # How many faults hold each node now, and every node that one has held.
    broken: Counter[str] = field(default_factory=Counter)
    ever_hit: set[str] = field(default_factory=set)
    # How many faults need each change to a node. The last to end takes it back.
    holds: Counter[Step] = field(default_factory=Counter)
    # By tenant, the operator's actions that are in force.
    pauses: Counter[str] = field(default_factory=Counter)
    quotas: dict[str, list[Fault]] = field(default_factory=dict)
    operating: trio.Lock = field(default_factory=trio.Lock)
    # As the windows of classes have them now, before those actions.
    tenants: dict[str, Tenant] = field(init=False)

    def __post_init__(self) -> None:
        self.tenants = dict(self.adapter.plan.tenants)


class Missed(Exception):
    """The fault has nothing to hit."""


async def until(condition: Callable[[], object]) -> None:
    while not condition():
        await trio.sleep(0.05)


class Injection(abc.ABC):
    """One occurrence of a fault. The nemesis calls these in order."""

    # Stated in the undo journal.
    undo: str
    # What healing may take once the run is over.
    last_heal_s: float = 10
    # Its `for` is not ours to keep, so its effect may show long after that.
    heals_by_itself = False
    # Its nodes cannot be told to heal early.
    silences = False

    def __init__(self, inject: Inject, scene: Scene) -> None:
        self.plan = inject
        self.fault = inject.fault
        self.scene, self.cluster, self.live = scene, scene.cluster, scene.live
        # It waits out any outage that another fault causes.
        self.hands = Hands(self.cluster.observer, self.cluster.run_id, self.cluster.command_env, scene.say, math.inf)
        self.targets: list[str] = []

    async def request(self, method: str, path: str, body: Json | None = None) -> None:
        """An object that is already gone is no error."""
        await self.cluster.observer.call(method, path, body, allow=(404, 409), patience_s=math.inf)

    def lease(self) -> tuple[str, float]:
        """The holder of the target's lease, and the monotonic instant of its last renewal."""
        target = str(self.fault.target)
        in_lab = LEASE_NAMESPACE, programs()[target].leases[-1] if target in programs() else ""
        return self.live.leases.get(self.cluster.leases.get(target, in_lab), ("", 0))

    async def lease_lost(self, holder: str) -> str:
        await until(lambda: self.lease()[0] != holder or self.lease_lapsed())
        return "the lease ran out" if self.lease()[0] == holder else "the lease changed hands"

    def lease_lapsed(self) -> bool:
        return time.monotonic() - self.lease()[1] > self.cluster.timers["leader_lease"].seconds

    @abc.abstractmethod
    async def aim(self) -> None:
        """Sets `targets`, and changes nothing."""

    def steps(self) -> list[Step]:
        """How `clean` would take it back. A fault of the lab's processes or nodes ends with them."""
        return []

    async def prepare(self) -> None:  # noqa: B027  (most faults need nothing)
        """What takes time, and breaks nothing yet."""

    @abc.abstractmethod
    async def inject(self) -> None: ...

    @abc.abstractmethod
    async def landed(self) -> str:
        """Waits until the fault's effect is observed, and says what was seen."""

    async def sustain(self) -> None:  # noqa: B027
        """Runs from injection to healing."""

    async def heal(self) -> None:
        for step in self.steps():
            await self.hands.undo(step)

    @abc.abstractmethod
    async def restored(self) -> None:
        """Waits until the targets are observed to be well again."""
