"""What every fault is given, and what it must be able to do."""

import abc
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from stormgpu.kube.api import MERGE_PATCH, Json
from stormgpu.kube.transport import JSON
from stormgpu.live.state import Live
from stormgpu.plan.operations import Inject
from stormgpu.schedulers.admission import AdmissionChecks
from stormgpu.target.cluster import Cluster


@dataclass
class Scene:
    cluster: Cluster
    live: Live
    admission: AdmissionChecks
    # How many drains hold each node. The last to end uncordons it.
    cordons: Counter[str] = field(default_factory=Counter)


class Missed(Exception):
    """The fault has nothing to hit."""


async def until(condition: Callable[[], object]) -> None:
    while not condition():
        await trio.sleep(0.05)


class Injection(abc.ABC):
    """One occurrence of a fault. The nemesis calls these in order."""

    # Stated in the undo journal.
    undo: str

    def __init__(self, inject: Inject, scene: Scene) -> None:
        self.plan = inject
        self.fault = inject.fault
        self.scene, self.cluster, self.live = scene, scene.cluster, scene.live
        self.targets: list[str] = []

    async def request(self, method: str, path: str, body: Json | None = None) -> None:
        """Waits out any outage that another fault causes. An object that is already gone is no error."""
        content_type = MERGE_PATCH if method == "PATCH" else JSON
        await self.cluster.observer.call(
            method, path, body, content_type=content_type, allow=(404, 409), patience_s=math.inf
        )

    @abc.abstractmethod
    async def aim(self) -> None:
        """Sets `targets`, and changes nothing."""

    @abc.abstractmethod
    async def inject(self) -> None: ...

    @abc.abstractmethod
    async def landed(self) -> str:
        """Waits until the fault's effect is observed, and says what was seen."""

    async def sustain(self) -> None:  # noqa: B027  (most faults need nothing)
        """Runs from injection to healing."""

    @abc.abstractmethod
    async def heal(self) -> None: ...

    @abc.abstractmethod
    async def restored(self) -> None:
        """Waits until the targets are observed to be well again."""
