"""A profile's pools to its nodes."""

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
            added = _pool_nodes(entry)
        else:
            added, remarks = read_nodes(entry, problems)
            notes += [f"{Path(entry.trace).name}: {remark}" for remark in remarks]
        if taken := next((node.name for node in added if node.name in nodes), None):
            problems.add(where, f"there is already a node called {taken}; give each pool its own `pool` name")
        nodes.update((node.name, node) for node in added)
        if len(nodes) > limits.NODES:
            raise InputError(f"{where}: more than the limit of {limits.NODES:,} nodes in all")
    return list(nodes.values())


def _pool_nodes(pool: NodePool) -> list[PlannedNode]:
    return [
        PlannedNode(
            name=pool.names[index] if pool.names else f"{pool.pool}-{index}",
            pool=pool.pool,
            gpus=pool.gpus,
            cpu_milli=pool.cpu_milli,
            memory_bytes=pool.memory_bytes,
            model=pool.model,
            rack=f"{pool.pool}-rack-{index * pool.racks // pool.count}" if pool.racks else None,
            max_pods=pool.max_pods,
            numa_nodes=pool.numa_nodes,
            nvlink_domains=pool.nvlink_domains,
            dra=pool.served_by == "dra",
        )
        for index in range(pool.count)
    ]
