"""What is asked about a user's scheduler and its objects. These answers fit one that has no queues."""

from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar, NamedTuple

from stormgpu.errors import ToolError
from stormgpu.kube.access import Need
from stormgpu.kube.api import Api, Json
from stormgpu.kube.leaders import Leader
from stormgpu.kube.resources import Resource
from stormgpu.rundir.manifest import Timer
from stormgpu.spec.catalog import Feature
from stormgpu.spec.policies import Tenant
from stormgpu.spec.problems import unknown
from stormgpu.spec.profile import Profile

# All the objects of some kinds.
Held = Mapping[Resource, list[Json]]


class Setting(NamedTuple):
    name: str
    # Whether a configuration has it on. None is that it cannot tell.
    is_on: Callable[[Json], object]
    # What the checks cannot judge without it.
    feature: Feature | None = None


class Inspection:
    """`config` is that of the program that decides, if it could be read, and `leader` is that program."""

    # It evicts by queue, whatever the priorities, so low ones do not keep other people's work safe.
    evicts_by_queue: ClassVar[bool] = False
    # By feature of profiles, why no scenario of the suite may use it on a cluster that others share.
    unsafe: ClassVar[dict[str, str]] = {}
    # The kind in which it books a tenant's jobs, and its own kind of priority class.
    queues: ClassVar[Resource | None] = None
    own_priorities: ClassVar[Resource | None] = None

    def needs(self) -> set[Need]:
        """The permissions that a run takes beyond those for the objects that it makes and watches."""
        return set()

    def also_made(self, profile: Profile) -> list[Resource]:
        """The kinds that a run makes only once it knows the cluster's nodes."""
        return []

    def settings(self, leader: Leader | None) -> Iterator[Setting]:
        """Those that the plan relies on."""
        return iter(())

    def timers(self, config: Json | None, leader: Leader | None) -> dict[str, Timer]:
        """Those of its own that the checks allow for."""
        return {}

    def evictions(self, config: Json | None, leader: Leader | None) -> list[str]:
        """How it could evict others for any of the run's jobs."""
        return []

    def looked_up(self, tenant: Tenant) -> list[tuple[Resource, str | None]]:
        """Its own kinds among which is what the tenant names, each with the one namespace to look in, if not all."""
        wanted = (self.queues, tenant.queue), (self.own_priorities, tenant.priority_class)
        return [(kind, None) for kind, name in wanted if kind and name]

    def in_lab(self, held: Held) -> Held:
        """With what the scheduler makes by itself."""
        return held

    def queue(self, held: Held, name: str, tenant: Tenant) -> Json | None:
        """Where the jobs are booked of a tenant that names an existing queue."""
        return self.queues and named(held[self.queues], name, self.queues.kind, str(tenant.queue))

    def preempts_for(self, queue: Json, *, ranked: bool) -> bool:
        """Whether that queue evicts others for the run's jobs. `ranked` ones have an existing priority class."""
        return False

    async def opt_in(self, api: Api, config: Json | None) -> dict[str, str] | None:
        """The labels without which it ignores a namespace. None if only a trial can tell."""
        return {}


def named(among: list[Json], tenant: str, what: str, wanted: str) -> Json:
    for each in among:
        if each["metadata"]["name"] == wanted:
            return each
    raise ToolError(f"tenant {tenant}: {unknown(what, wanted, [each['metadata']['name'] for each in among])}")
