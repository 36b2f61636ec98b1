"""Fits a scenario to a cluster whose nodes are larger than its own, or slower."""

import math
from collections import defaultdict
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from stormgpu.plan.operations import PlannedNode
from stormgpu.spec.catalog import catalog
from stormgpu.spec.classes import WorkloadClass
from stormgpu.spec.profile import Check, Profile
from stormgpu.spec.workload import Fixed, NodePool
from stormgpu.target.capacity import Capacity

_SHARES = ("quota", "borrow", "lend", "floor", "cap")
_RATES = ("rate", "from_rate", "to_rate", "base", "peak")


class Misfit(Exception):
    """The selected nodes cannot stand in for the scenario's."""


def _times(value: Any, factor: float) -> Any:
    """A number, a list of them or a distribution. What was whole stays whole."""
    if isinstance(value, msgspec.Struct):
        return replace(value, **{key: _times(each, factor) for key, each in asdict(value).items() if key != "weights"})
    if isinstance(value, list):
        return [_times(each, factor) for each in value]
    return value if value is None else math.ceil(round(value * factor, 6)) if isinstance(value, int) else value * factor


def _faster(arrival: Any, factor: float) -> Any:
    fields = asdict(arrival) if arrival else {}
    return arrival and replace(arrival, **{key: fields[key] * factor for key in _RATES if key in fields})


def _slower(value: Any, factor: float) -> Any:
    """Every field whose name ends in `_s` is a time."""
    if isinstance(value, msgspec.Struct):
        fields = asdict(value).items()
        return replace(value, **{k: (_times if k.endswith("_s") else _slower)(each, factor) for k, each in fields})
    if isinstance(value, dict):
        return {key: _slower(each, factor) for key, each in value.items()}
    return [_slower(each, factor) for each in value] if isinstance(value, list) else value


def _limits(check: Check, unit: str, factor: float) -> Check:
    if check.sql is not None:
        return check
    kind = catalog()[check.name]
    options = {key: _times(each, factor) if kind.options[key] == unit else each for key, each in check.options.items()}
    return replace(check, options=options, limit=_times(check.limit, factor) if kind.unit == unit else check.limit)


def stretched(profile: Profile, factor: float) -> Profile:
    """The same story in slow motion: every time and every limit on one is `factor` times as long."""
    if factor == 1:
        return profile
    loads = [replace(load, runtime_s=load.runtime_s or (None if load.trace else Fixed(1.0))) for load in profile.load]
    slow: Profile = _slower(replace(profile, load=loads), factor)
    return replace(
        slow,
        load=[replace(load, arrival=_faster(load.arrival, 1 / factor)) for load in slow.load],
        classes={name: replace(own, price=_times(own.price, 1 / factor)) for name, own in slow.classes.items()},
        checks=[_limits(check, "duration", factor) for check in profile.checks],
    )


def resized(profile: Profile, each: int, number: float) -> Profile:
    """For nodes of `each` times the GPUs, and `number` times as many of them. Fewer get no fewer jobs."""

    def shares(owner: Any) -> Any:
        fields = asdict(owner)
        return replace(owner, **{key: _times(fields[key], each * number) for key in _SHARES if key in fields})

    def bounds(own: WorkloadClass) -> WorkloadClass:
        """A job costs what it did."""
        larger: WorkloadClass = shares(own)
        return replace(larger, windows=list(map(shares, own.windows)), price=_times(own.price, 1 / each))

    loads = [
        replace(
            load,
            gpus=_times(load.gpus or Fixed(1), each),
            jobs=_times(load.jobs, max(1, number)),
            arrival=_faster(load.arrival, max(1, number)),
        )
        for load in profile.load
    ]
    return replace(
        profile,
        load=loads,
        tenants={name: shares(tenant) for name, tenant in profile.tenants.items()},
        classes={name: bounds(own) for name, own in profile.classes.items()},
        cohorts={name: shares(cohort) for name, cohort in profile.cohorts.items()},
        faults=[replace(fault, quota=_times(fault.quota, each * number)) for fault in profile.faults],
        checks=[_limits(check, "gpus", each * number) for check in profile.checks],
    )


def _of_racks(nodes: list[PlannedNode], pool: NodePool) -> list[PlannedNode]:
    """As many from each rack as the scenario has."""
    racks = defaultdict(list)
    for node in nodes:
        racks[node.rack].append(node)
    size = math.ceil(pool.count / pool.racks)
    return [node for rack, own in racks.items() if rack and len(own) >= size for node in own[:size]]


def fitted(profile: Profile, capacity: Capacity) -> tuple[Profile, list[str]]:
    """The scenario at the size of the cluster's nodes, and the nodes that stand in for its own."""
    pool, *others = profile.nodes
    if (
        others
        or not isinstance(pool, NodePool)
        or not pool.gpus
        or pool.memory_bytes != NodePool().memory_bytes
        or any(load.models or load.trace for load in profile.load)
    ):
        raise Misfit("it needs its own GPU models or nodes, so it runs only with --simulate-nodes")
    elastic = bool(profile.scenario and profile.scenario.elastic)
    alike = defaultdict(list)
    for node in capacity.nodes:
        if node.usable and node.gpus and not node.gpus % pool.gpus and not capacity.held[node.name]:
            alike[node.gpus].append(node)
    groups = [_of_racks(nodes, pool) if pool.racks else nodes for nodes in alike.values()]
    nodes = max(groups, key=len, default=[])
    if len(nodes) < (1 if elastic else pool.count):
        racked = f", in {pool.racks} racks by the label stormgpu.io/rack" if pool.racks else ""
        wanted = "a node" if elastic or pool.count == 1 else f"{pool.count} equal nodes"
        raise Misfit(f"it needs {wanted} with a multiple of {pool.gpus} GPUs, all free{racked}; found {len(nodes)}")
    nodes = nodes if elastic else nodes[: pool.count]
    return resized(profile, nodes[0].gpus // pool.gpus, len(nodes) / pool.count), [node.name for node in nodes]
