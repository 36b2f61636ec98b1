"""manifest.json: what was run, on what, and how it ended."""

from typing import Any, Literal

import msgspec

from stormgpu.spec.profile import Profile

FORMAT = 1

# `finished`: every job ended. `settled`: some did not, and nothing more would have happened.
Ending = Literal["finished", "settled", "timeout", "interrupted", "error"]


class Component(msgspec.Struct, kw_only=True):
    version: str
    replicas: int = 1
    # Every flag that shapes behaviour; addresses and key files are left out.
    settings: dict[str, str] = {}
    # The same of its configuration file.
    config: dict[str, Any] = {}


class Timer(msgspec.Struct, frozen=True):
    seconds: float
    stock_seconds: float


class Source(msgspec.Struct, kw_only=True):
    # Added to the source's times to give seconds from the run's start.
    offset_s: float = 0.0
    # Rows written to each table, once it is closed. A reader that finds fewer knows that files are damaged.
    rows: dict[str, int] = {}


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
    priorities: dict[str, int] = {}
    planned_jobs: int
    planned_faults: int = 0
    notes: list[str] = []
    simulated_nodes: bool = True
    components: dict[str, Component] = {}
    timers: dict[str, Timer] = {}
    # Whether the API servers' audit logs were captured in `writes`.
    audited: bool = False
    sources: dict[str, Source] = {}
    # Unix time of second 0. None if the run never got that far.
    started_at: float | None = None
    # None while the run goes on, and for ever if it was killed.
    ended: Ending | None = None
    # When observation ended. Faults that were to last for ever are healed after this.
    end_s: float | None = None
    error: str | None = None
    # The share of the lab's machine's CPU that was in use, by anything, during the load.
    cpu_busy: float | None = None
