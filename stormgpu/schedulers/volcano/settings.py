"""The section `volcano` of a profile."""

from typing import Any, Literal

import msgspec

from stormgpu.spec import scalars as s
from stormgpu.spec.language.raw import Config
from stormgpu.spec.schedulers import Section
from stormgpu.spec.shapes import Cursor, Key, ListOf, Record, Then


class VolcanoSettings(msgspec.Struct, frozen=True, kw_only=True):
    # None: proportion if a tenant has a weight, and otherwise capacity.
    shares: Literal["capacity", "proportion"] | None = None
    preempt: bool = True
    reclaim: bool = True
    # None is on, but the profile does not rely on that.
    binpack: bool | None = None
    sla_s: float | None = None
    config: dict[str, Any] = {}


def _plugin(plugin: dict[str, Any], _: Cursor) -> dict[str, Any]:
    if not isinstance(plugin.get("name"), str):
        raise ValueError("a plugin needs a `name`")
    if plugin["name"] == "extender":
        raise ValueError("the extender plugin would send the lab's traffic elsewhere; remove it")
    return plugin


_TIER = Record(dict, {"plugins": Key(ListOf(Then(Config(()), _plugin)), "Each is {name: ...}.", required=True)})
_CONF = Record(
    dict,
    {
        "actions": Key(s.TEXT, "The actions, separated by commas."),
        "tiers": Key(ListOf(_TIER), "The tiers of plugins."),
        "configurations": Key(ListOf(Config(())), "The arguments of actions."),
    },
)
_SHAPE = Record(
    VolcanoSettings,
    {
        "shares": Key(s.word("plugin", "capacity", "proportion"), "The plugin that divides GPUs among queues."),
        "preempt": Key(s.BOOLEAN, "Whether jobs evict lower ones of their own queue."),
        "reclaim": Key(s.BOOLEAN, "Whether queues take back their share."),
        "binpack": Key(s.BOOLEAN, "Whether nodes are filled before others are begun."),
        "sla": Key(s.INTERVAL, "A job that has waited this long keeps the GPUs that come free.", "sla_s"),
        "config": Key(_CONF, "Replaces `actions`, `tiers` or `configurations` of the scheduler's conf."),
    },
)
SECTION = Section(
    shape=_SHAPE,
    settings=VolcanoSettings,
    choices=("shares",),
    kept_config=("actions", "tiers", "configurations"),
    adopted=tuple(_CONF.keys),
    mutations={"shares": ["capacity", "proportion"], "preempt": [False], "reclaim": [False], "binpack": [False]},
)
