"""manifest.json: what was run, on what, and how it ended."""

from typing import Annotated, Any, Literal

import msgspec

from stormgpu.spec.profile import Profile
from stormgpu.spec.site import Site

FORMAT = 3

# `finished`: every job ended. `settled`: some did not, and nothing more would have happened.
# A recording is `stopped`.
Ending = Literal["finished", "settled", "timeout", "interrupted", "aborted", "error", "stopped"]
# From this share of busy CPU on, times measure the machine as well as the scheduler.
_SATURATED = 0.85
_Seconds = Annotated[float, msgspec.Meta(gt=-1e10, lt=1e10)]
_Folder = Annotated[str, msgspec.Meta(pattern=r"\A[a-z]+(-[0-9]{1,9})?\Z")]


class Component(msgspec.Struct, kw_only=True):
    version: str
    replicas: int = 1
    # Every flag that shapes behaviour; addresses and key files are left out.
    settings: dict[str, str] = {}
    # The same of its configuration file.
    config: dict[str, Any] = {}


class Upgrade(msgspec.Struct, kw_only=True):
    """As it was planned. The fault of that id tells whether it happened."""

    fault: str
    # `kubernetes`, or a scheduler.
    target: str
    version: str
    to: str
    # As they run afterwards.
    components: dict[str, Component]


class Timer(msgspec.Struct, frozen=True):
    seconds: float
    stock_seconds: float


class Source(msgspec.Struct, kw_only=True):
    # Added to the source's times to give seconds from the run's start.
    offset_s: _Seconds = 0.0
    # For a chapter of a recording, the time from which it knows all.
    from_s: _Seconds = 0.0
    # Rows written to each table, once it is closed or, in a recording, so far.
    # A reader that finds fewer knows that files are damaged.
    rows: dict[str, int] = {}
    # It is a shard that did not see its part through.
    lost: bool = False


class UsersCluster(msgspec.Struct, kw_only=True):
    site: Site
    server: str
    # That of its namespace kube-system.
    uid: str = ""
    identity: str
    # The nodes that the run's pods could use, and the taints that they tolerate. None is every node.
    nodes: list[str] | None = None
    tolerations: list[dict[str, Any]] = []
    # By feature that the profile relies on, the setting or rule that turns it off here.
    turned_off: dict[str, str] = {}


class Recorded(msgspec.Struct, kw_only=True):
    schedulers: list[str]
    retain_s: float | None = None


class Manifest(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    id: str
    stormgpu: str
    command: list[str]
    profile: Profile
    seed: int
    scheduler: str
    promises: list[str]
    watched: list[str]
    # For a kind that checks read, the scheduler's own kinds that tell part of its story.
    related: dict[str, list[str]] = {}
    # What the profile asks for and this scheduler cannot express.
    unsupported: list[str] = []
    # The namespace of each tenant.
    namespaces: dict[str, str]
    # By tenant: where the scheduler books its GPUs, and the priority of its jobs that name none.
    accounts: dict[str, str] = {}
    ranks: dict[str, int] = {}
    priorities: dict[str, int] = {}
    planned_jobs: int
    planned_faults: int = 0
    notes: list[str] = []
    simulated_nodes: bool = True
    # None is a lab of the run's own.
    cluster: UsersCluster | None = None
    recording: Recorded | None = None
    # As they were started.
    components: dict[str, Component] = {}
    upgrades: list[Upgrade] = []
    # What the scheduler adds to a cluster, counted if a check asks.
    installation: dict[str, int] = {}
    timers: dict[str, Timer] = {}
    # Whether the API servers' audit logs were captured in `writes`.
    audited: bool = False
    sources: dict[_Folder, Source] = {}
    # Unix time of second 0. None if the run never got that far.
    started_at: _Seconds | None = None
    # None while the run goes on, and for ever if it was killed.
    ended: Ending | None = None
    # When observation ended. Faults that were to last for ever are healed after this.
    # A recording keeps it up to date.
    end_s: _Seconds | None = None
    # Every time of the run is the cluster's. This much of it was skipped, which is not known of a run that broke off.
    clock: Literal["skip", "real"] = "real"
    skipped_s: _Seconds | None = None
    # Why a lab that was to skip did not.
    why_real: str | None = None
    error: str | None = None
    # Which of `abort_when` came true.
    aborted: str | None = None
    # The share of the lab's machine's CPU that was in use, by anything, during the load.
    cpu_busy: float | None = None
    # The CPU time that this came to, and that of the run's simulated nodes.
    machine_cpu_s: float | None = None
    nodes_cpu_s: float | None = None

    @property
    def saturated(self) -> bool:
        return (self.cpu_busy or 0) >= _SATURATED
