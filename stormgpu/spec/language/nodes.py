"""The entries of `nodes`."""

import re
from typing import Any

from stormgpu.spec import limits, names
from stormgpu.spec import scalars as s
from stormgpu.spec.gpus import stand_for_gpus
from stormgpu.spec.language.loads import one_meaning_each
from stormgpu.spec.language.resources import RESOURCES
from stormgpu.spec.problems import quote
from stormgpu.spec.shapes import Either, Fields, Key, ListOf, MapOf, Mistakes, Record, Scalar, Then
from stormgpu.spec.workload import NodePool, NodeTrace, Taint

_MODEL = "nvidia.com/gpu.product"


def _build(**fields: Any) -> NodePool | NodeTrace:
    if "trace" in fields:
        return NodeTrace(**fields)
    implied: Fields = {"gpus": 0} if stand_for_gpus(fields.get("resources", ())) else {}
    implied |= {"model": model} if (model := fields.get("labels", {}).get(_MODEL)) else {}
    return NodePool(**implied | fields)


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
    if fields.get("racks", 0) > (count := fields.get("count", NodePool().count)) > 0:
        yield "racks", f"must be at most the pool's {count} nodes"
    if (model := fields.get("labels", {}).get(_MODEL)) and fields.get("model", model) != model:
        yield "model", f"is the label {_MODEL}, which `labels` gives another value; keep one"
    if len({(each.key, each.effect) for each in fields.get("taints", ())}) < len(fields.get("taints", ())):
        yield "taints", "two have the same key and effect; keep one"


def _key(text: str) -> str:
    if not re.fullmatch(rf"({names.OBJECT.pattern}/)?{names.MODEL.pattern}", text) or len(text.split("/")[-1]) > 63:
        raise ValueError(f"expected a key such as example.com/tier, got {quote(text)}")
    if text.startswith("stormgpu.io/") or text == "kubernetes.io/hostname":
        raise ValueError(f"stormgpu sets {text}; remove it")
    return text


def _value(text: str) -> str:
    if len(text) > 63 or not re.fullmatch(f"({names.MODEL.pattern})?", text):
        raise ValueError(f"a value has at most 63 {names.MODEL.alphabet}, got {quote(text)}")
    return text


def _taint_key(text: str) -> str:
    if text.startswith("node.kubernetes.io/"):
        raise ValueError(f"Kubernetes sets and lifts {text} by itself; remove it")
    return _key(text)


def _spelt_taint(text: str) -> Taint:
    """As kubectl takes it."""
    pair, _, effect = text.partition(":")
    key, _, value = pair.partition("=")
    return Taint(key=_taint_key(key), value=_value(value), effect=_EFFECT.parse(effect.strip() or "NoSchedule"))


_VALUE = Scalar("a value", _value, {"type": ["string", "number", "boolean", "null"]}, may_be_empty=True)
_EFFECT = s.word("effect", "NoSchedule", "PreferNoSchedule", "NoExecute")
_TAINT = Either(
    mapping=Record(
        Taint,
        {
            "key": Key(Scalar("a key", _taint_key, {"type": "string"}), "The taint's key.", required=True),
            "value": Key(_VALUE, "Its value."),
            "effect": Key(_EFFECT, "By default, NoSchedule."),
        },
    ),
    scalar=Scalar("a taint such as key=value:NoSchedule", _spelt_taint, {"type": "string"}),
)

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
        "count": Key(s.whole(0, limits.NODES), "How many nodes. With none, a node-add fault brings them."),
        "gpus": Key(s.whole(0, limits.GPUS_PER_POD), "GPUs on each node."),
        "cpu": Key(s.CPU, "Cores on each node.", "cpu_milli"),
        "memory": Key(s.MEMORY, "Memory on each node.", "memory_bytes"),
        "model": Key(s.name(names.MODEL), "The GPU model."),
        "max_pods": Key(s.whole(1, limits.PODS_PER_NODE), "The most pods on one node."),
        "racks": Key(s.whole(1, limits.NODES), "Spreads the nodes, in order, over <pool>-rack-0 and so on."),
        "numa_nodes": Key(s.whole(1, limits.GPUS_PER_POD), "Splits each node's GPUs over this many NUMA nodes."),
        "nvlink_domains": Key(s.whole(1, limits.GPUS_PER_POD), "Splits each node's GPUs over this many domains."),
        "served_by": Key(s.word("way", "device-plugin", "dra"), "What hands out nvidia.com/gpu on its nodes."),
        "split": Key(s.word("way", "shares", "partitions"), "On dra, claims can take parts of its GPUs."),
        "labels": Key(MapOf(Scalar("a key", _key, {"type": "string"}), _VALUE), "More labels of each node."),
        "taints": Key(ListOf(_TAINT, may_be_empty=True), "The taints of each node."),
        "resources": Key(RESOURCES, "What else each node offers, such as {nvidia.com/mig-1g.10gb: 56}."),
        "trace": Key(s.PATH, "A CSV or JSON Lines file of nodes, or the output of `kubectl get nodes -o json`."),
        "columns": Key(_COLUMNS, "By meaning, the headings of a trace in a layout of its own."),
        "limit": Key(s.whole(1, limits.NODES), "Takes only the trace's first nodes."),
    },
    _rules,
)

NODES = Either(sequence=ListOf(_POOL), mapping=Then(_POOL, lambda pool, _: [pool]))
