"""A trace of nodes: stormgpu's own columns, Alibaba's openb node list, kubectl's JSON, or any table with `columns`."""

import itertools
import re
from typing import Any

from stormgpu.errors import InputError
from stormgpu.plan.operations import PlannedNode
from stormgpu.plan.traces.naming import Renamer
from stormgpu.plan.traces.node_list import listed_nodes
from stormgpu.plan.traces.rows import Rows, column_name
from stormgpu.plan.traces.table import SIZE_COLUMNS, Table, TraceColumn, require, whole
from stormgpu.spec import limits, names
from stormgpu.spec.problems import Problems
from stormgpu.spec.text import TextFile
from stormgpu.spec.workload import NodePool, NodeTrace


def read_nodes(trace: NodeTrace, problems: Problems) -> tuple[list[PlannedNode], list[str]]:
    """The trace's nodes, and notes on how it was read."""
    text = TextFile(trace.trace, limits.NODE_LIST_BYTES)
    if re.match(r'\s*\{\s*"(apiVersion|items|kind)"', start := "".join(itertools.islice(text.lines(), 5))):
        return listed_nodes(trace, "".join(text.lines()))
    if start.startswith("apiVersion:"):
        raise InputError(f"{trace.trace}: this is YAML; save the output of `kubectl get nodes -o json`")
    renamers = {"name": Renamer(names.NODE), "pool": Renamer(names.POOL), "rack": Renamer(names.RACK)}
    columns = {
        **{field: TraceColumn(field, renamer, numeric=False) for field, renamer in renamers.items()},
        **dict.fromkeys(["sn", "node"], TraceColumn("name", renamers["name"], numeric=False)),
        **dict.fromkeys(["gpus", "gpu"], whole("gpus", 0, limits.GPUS_PER_POD)),
        **SIZE_COLUMNS,
        "model": TraceColumn("model", names.MODEL.normalise, numeric=False),
        "max_pods": whole("max_pods", 1, limits.PODS_PER_NODE),
    }
    if trace.columns:
        columns = {column_name(heading): columns[meaning] for meaning, heading in trace.columns.items()}
    rows = Rows(text, list(columns) if trace.columns else ["gpus", "gpu"], ". For other headings give `columns`")
    if rows.delimiter:
        require(trace.trace, trace.columns.values(), rows.header)
    table = Table(rows, columns, foreign=bool(trace.columns))
    usual = NodePool()
    defaults: dict[str, Any] = {"pool": trace.pool, "max_pods": trace.max_pods}
    defaults |= {"cpu_milli": usual.cpu_milli, "memory_bytes": usual.memory_bytes, "model": usual.model}
    nodes: dict[str, PlannedNode] = {}
    incomplete = 0
    for place, fields in table.records(trace.limit, limits.NODES, problems):
        if "name" not in fields:
            problems.add(place, "the node's name is missing; give it in a column `name`")
        elif fields["name"] in nodes:
            problems.add(place, f"there is already a node called {fields['name']}")
        else:
            if not fields["gpus"]:
                fields.setdefault("model", "none")
            incomplete += not {"cpu_milli", "memory_bytes", "model"} <= fields.keys()
            nodes[fields["name"]] = PlannedNode(**defaults | fields)
    require(trace.trace, trace.columns.values(), table.headings)
    notes = [*table.notes(), *(note for renamer in renamers.values() for note in renamer.notes())]
    if incomplete:
        notes.append(f"{incomplete:,} of its nodes lack a cpu, memory or model, and take a pool's defaults")
    return list(nodes.values()), notes
