"""A profile's pools to its nodes."""

from collections.abc import Sequence
from pathlib import Path

from stormgpu.errors import InputError
from stormgpu.plan.operations import PlannedNode
from stormgpu.plan.traces.nodes import read_nodes
from stormgpu.spec import limits
from stormgpu.spec.problems import Problems
from stormgpu.spec.profile import Profile
from stormgpu.spec.workload import NodePool


def plan_nodes(profile: Profile, problems: Problems, notes: list[str]) -> list[PlannedNode]:
    nodes: dict[str, PlannedNode] = {}
    for index, entry in enumerate(profile.nodes):
        where = profile.origin("nodes", index)
        if isinstance(entry, NodePool):
            added = _pool_nodes(entry, range(entry.count))
        else:
            added, remarks = read_nodes(entry, problems)
            notes += [f"{Path(entry.trace).name}: {remark}" for remark in remarks]
        if taken := next((node.name for node in added if node.name in nodes), None):
            problems.add(where, f"there is already a node called {taken}; give each pool its own `pool` name")
        nodes.update((node.name, node) for node in added)
        if len(nodes) > limits.NODES:
            raise InputError(f"{where}: more than the limit of {limits.NODES:,} nodes in all")
    return list(nodes.values())


def added_nodes(profile: Profile, nodes: Sequence[PlannedNode], problems: Problems) -> dict[int, list[PlannedNode]]:
    """By the index of the fault that brings them."""
    pools = {each.pool: each for each in profile.nodes if isinstance(each, NodePool)}
    sizes, taken, added = {name: pool.count for name, pool in pools.items()}, {node.name for node in nodes}, {}
    growth = [(index, fault) for index, fault in enumerate(profile.faults) if "growth" in fault.disturbs]
    for index, fault in sorted(growth, key=lambda each: each[1].at_s):
        where, name, count = profile.origin("faults", index), fault.pool or next(iter(pools), ""), fault.count or 1
        if not fault.pool and len(pools) > 1:
            problems.add(where, f"say which `pool` grows: {', '.join(pools)}")
        elif name not in pools:
            problems.add(where, "it copies a pool that is written under `nodes`; add one, with `count: 0` if need be")
        elif len(taken) + count > limits.NODES:
            problems.add(where, f"more than the limit of {limits.NODES:,} nodes in all")
        else:
            added[index] = _pool_nodes(pools[name], range(sizes[name], sizes[name] + count))
            sizes[name] += count
            if clash := taken & {node.name for node in added[index]}:
                problems.add(where, f"there is already a node called {min(clash)}; rename the pool")
            taken |= {node.name for node in added[index]}
    if not taken and not growth:
        problems.add(profile.origin("nodes", 0), "there are no nodes; raise `count`, or bring some with node-add")
    return added


def _pool_nodes(pool: NodePool, indexes: range) -> list[PlannedNode]:
    def rack(index: int) -> int:
        return index * pool.racks // pool.count if index < pool.count else index % pool.racks

    return [
        PlannedNode(
            name=pool.names[index] if index < len(pool.names) else f"{pool.pool}-{index}",
            pool=pool.pool,
            gpus=pool.gpus,
            cpu_milli=pool.cpu_milli,
            memory_bytes=pool.memory_bytes,
            model=pool.model,
            rack=f"{pool.pool}-rack-{rack(index)}" if pool.racks else None,
            max_pods=pool.max_pods,
            numa_nodes=pool.numa_nodes,
            nvlink_domains=pool.nvlink_domains,
            dra=pool.served_by == "dra",
            split=pool.split,
            labels=tuple(pool.labels.items()),
            taints=tuple(pool.taints),
            resources=tuple(pool.resources.items()),
        )
        for index in indexes
    ]
