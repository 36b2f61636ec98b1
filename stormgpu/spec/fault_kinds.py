"""How a kind of fault declares its keys and what it disturbs. Each kind is a module of its name in chaos/kinds/."""

import functools
import importlib
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

from stormgpu.spec.shapes import Fields, Key, Mistakes

if TYPE_CHECKING:
    from stormgpu.spec.faults import Fault
    from stormgpu.spec.profile import LabSettings

# The checks excuse and expect by these, and never by a fault's kind.
Effect = Literal[
    # Of nodes: their pods die at once; their pods are sure to be lost; they can neither start nor stop a pod;
    # they may turn NotReady; they offer fewer GPUs.
    "power", "eviction", "kubelet", "readiness", "devices",
    # Its targets are pods, which it ends.
    "pods",
    # Of a component: it starts anew; a leader must take over; it may act on old news of anything; it does so for one
    # resource; what it has decided may land late.
    "process", "leadership", "hearing", "watch", "requests",
    # Of Kubernetes or an add-on: it runs another version from then on.
    "version",
    # Of either: its way to the API server goes through a relay; all that passes there is late by `delay`.
    "link", "speed",
    # It is of the user's own making.
    "anything",
    # Of an operator's action: a tenant's quota or queue; a job, which is deleted; any object; more nodes.
    "quota", "job", "objects", "growth",
]  # fmt: skip


class FaultDeclaration:
    # Beside `kind` and those of its timing. `common` in language/fault_keys.py gives the ones that kinds share.
    keys: ClassVar[Mapping[str, Key]]
    required: ClassVar[tuple[str, ...]] = ()
    # It takes `every` and `times`.
    repeats: ClassVar[bool] = True
    # What `target` may name. Without `nodes` among them it must name one.
    targets: ClassVar[tuple[str, ...]] = ()
    # What it is aimed at if no component is named. None is nodes, or pods.
    subject: ClassVar[Literal["operator", "admission-checks"] | None] = None
    # Without `for`. None is for ever.
    lasts_s: ClassVar[float | None] = None
    disturbs: ClassVar[tuple[Effect, ...]] = ()

    def rules(self, fields: Fields) -> Mistakes:
        """`fields` are by key, as they were read."""
        return ()

    def defaults(self, fields: Fields, lab: "LabSettings") -> Fields:
        """The fields of Fault that it sets, given those that were written."""
        return {}

    def effects(self, fault: "Fault") -> tuple[Effect, ...]:
        return self.disturbs

    def spares_others(self, fault: "Fault") -> bool:
        """Whether on real nodes it hits only the run's own pods."""
        return False

    def on_real_nodes(self, fault: "Fault") -> "Fault":
        return fault


@functools.cache
def kind_names() -> tuple[str, ...]:
    """Listing them imports none."""
    folder = Path(__file__).parents[1] / "chaos" / "kinds"
    return tuple(each.name.replace("_", "-") for each in pkgutil.iter_modules([str(folder)]))


@functools.cache
def fault_kind(name: str) -> FaultDeclaration:
    declared: FaultDeclaration = importlib.import_module(f"stormgpu.chaos.kinds.{name.replace('-', '_')}").KIND
    return declared
