"""The entries of `nodes`."""

from typing import Any

from stormgpu.spec import limits, names
from stormgpu.spec import scalars as s
from stormgpu.spec.language.loads import one_meaning_each
from stormgpu.spec.shapes import Either, Fields, Key, ListOf, Mistakes, Record, Then
from stormgpu.spec.workload import NodePool, NodeTrace


def _build(**fields: Any) -> NodePool | NodeTrace:
    return NodeTrace(**fields) if "trace" in fields else NodePool(**fields)


def _rules(fields: Fields) -> Mistakes:
    if "trace" in fields:
        for key in fields:
            if key not in NodeTrace.__struct_fields__:
                yield key, "does not apply with `trace`, whose rows describe the nodes"
        return
    if "columns" in fields:
        yield "columns", "applies only with `trace`"
    if "limit" in fields:
        yield "limit", "applies only with `trace`; use `count`"
    if fields.get("racks", 0) > (count := fields.get("count", NodePool().count)):
        yield "racks", f"must be at most the pool's {count} nodes"


_MEANINGS = {
    "name": "The node's name.",
    "gpus": "Its GPUs.",
    "cpu": "Its cores.",
    "cpu_milli": "Its CPU, in thousandths of a core.",
    "memory": "Its memory, with a unit.",
    "memory_mib": "Its memory, in MiB.",
    "memory_gib": "Its memory, in GiB.",
    "model": "Its GPU model.",
    "pool": "Its pool.",
    "rack": "Its rack.",
    "max_pods": "The most pods on it.",
}
_COLUMNS = Record(
    dict,
    {meaning: Key(s.TEXT, doc, required=meaning in ("name", "gpus")) for meaning, doc in _MEANINGS.items()},
    one_meaning_each,
)
_POOL = Record(
    _build,
    {
        "pool": Key(s.name(names.POOL), "Its nodes are called <pool>-0, <pool>-1 and so on."),
        "count": Key(s.whole(1, limits.NODES), "How many nodes."),
        "gpus": Key(s.whole(0, limits.GPUS_PER_POD), "GPUs on each node."),
        "cpu": Key(s.CPU, "Cores on each node.", "cpu_milli"),
        "memory": Key(s.MEMORY, "Memory on each node.", "memory_bytes"),
        "model": Key(s.name(names.MODEL), "The GPU model."),
        "max_pods": Key(s.whole(1, limits.PODS_PER_NODE), "The most pods on one node."),
        "racks": Key(s.whole(1, limits.NODES), "Spreads the nodes, in order, over <pool>-rack-0 and so on."),
        "numa_nodes": Key(s.whole(1, limits.GPUS_PER_POD), "Splits each node's GPUs over this many NUMA nodes."),
        "nvlink_domains": Key(s.whole(1, limits.GPUS_PER_POD), "Splits each node's GPUs over this many domains."),
        "served_by": Key(s.word("way", "device-plugin", "dra"), "What hands out nvidia.com/gpu on its nodes."),
        "trace": Key(s.PATH, "A CSV or JSON Lines file of nodes, or the output of `kubectl get nodes -o json`."),
        "columns": Key(_COLUMNS, "By meaning, the headings of a trace in a layout of its own."),
        "limit": Key(s.whole(1, limits.NODES), "Takes only the trace's first nodes."),
    },
    _rules,
)

NODES = Either(sequence=ListOf(_POOL), mapping=Then(_POOL, lambda pool, _: [pool]))
