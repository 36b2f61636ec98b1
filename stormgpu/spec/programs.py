"""The programs that a scheduler or an operator adds to a cluster."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from stormgpu.spec.resource import Resource


@dataclass(frozen=True)
class Unelected:
    """How to know the pods of a program that elects no leader."""

    # Their label `app`, and part of their image's name where others use that label too.
    app: str
    image: str = ""
    # It elects one unless it is told not to.
    by_flag: bool = False


@dataclass(frozen=True)
class Program:
    name: str
    # Its leader lease as it is usually installed, and last as the lab names it.
    leases: tuple[str, ...]
    # For one that, as it ships, may elect no leader.
    unelected: Unelected | None = None
    # Where it keeps its settings, beside its lease. The lab puts a copy there.
    config_map: str | None = None
    # One that can elect only inside a pod has a single replica in the lab.
    elects_in_lab: bool = True


class GoModule(NamedTuple):
    path: str
    # By component, the package of its program.
    packages: Mapping[str, str]
    # Patterns for the files that define its kinds and webhooks.
    manifests: tuple[str, ...]
    # What building takes on 2 cores.
    minutes: int


@dataclass(frozen=True, kw_only=True)
class Product:
    name: str
    # As it is written in a sentence.
    title: str
    # What it adds to Kubernetes' controllers, the one that decides first, and the version of them that the lab runs.
    programs: tuple[Program, ...] = ()
    version: str | None = None
    # What a recorder watches. It is present where the first is served.
    recorded: tuple[Resource, ...] = ()
