"""The section `kai` of a profile."""

from typing import Any, Literal

import msgspec

from stormgpu.spec import scalars as s
from stormgpu.spec.language.raw import Config
from stormgpu.spec.schedulers import Section
from stormgpu.spec.shapes import Key, ListOf, Record

STALENESS_FLAG = "default-staleness-grace-period"
STOCK_STALENESS_S = 60.0


class KaiSettings(msgspec.Struct, frozen=True, kw_only=True):
    preempt: bool = True
    reclaim: bool = True
    consolidation: bool = True
    preemptible: Literal["all", "below-100"] = "all"
    staleness_s: float = STOCK_STALENESS_S
    config: dict[str, Any] = {}


_TIER = Record(dict, {"plugins": Key(ListOf(Config(())), "Each is {name: ...}.", required=True)})
_CONF = Record(
    dict,
    {
        "actions": Key(s.TEXT, "The actions, separated by commas."),
        "tiers": Key(ListOf(_TIER), "The tiers of plugins."),
    },
)
_SHAPE = Record(
    KaiSettings,
    {
        "preempt": Key(s.BOOLEAN, "Whether jobs evict lower ones of their own queue."),
        "reclaim": Key(s.BOOLEAN, "Whether queues take back their share."),
        "consolidation": Key(s.BOOLEAN, "Whether running pods are moved to make room."),
        "preemptible": Key(
            s.word("choice", "all", "below-100"),
            "With below-100, a job of priority 100 or more is never evicted, and stays within its tenant's quota.",
        ),
        "staleness": Key(s.INTERVAL, "How long a gang may lack pods before the rest are evicted.", "staleness_s"),
        "config": Key(_CONF, "Replaces `actions` or `tiers` of the scheduler's conf."),
    },
)
SECTION = Section(
    shape=_SHAPE,
    settings=KaiSettings,
    choices=("preemptible",),
    kept_config=("actions", "tiers"),
    adopted=tuple(_CONF.keys),
    mutations={"preempt": [False], "reclaim": [False], "consolidation": [False], "preemptible": ["below-100"]},
)
