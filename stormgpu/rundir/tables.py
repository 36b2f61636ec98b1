"""The Arrow tables of a run directory. Columns whose names end in `_s` hold seconds on their source's clock."""

import pyarrow as pa

_TEXT, _TIME, _INT, _BOOL = pa.string(), pa.float64(), pa.int64(), pa.bool_()


def _schema(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(list(columns.items()))


CAPTURE = {
    # `listed` rows come from a LIST, so they tell a state and not when it began.
    "events": _schema(
        t_s=_TIME,
        kind=_TEXT,
        type=_TEXT,
        namespace=_TEXT,
        name=_TEXT,
        uid=_TEXT,
        resource_version=_TEXT,
        listed=_BOOL,
        object=_TEXT,
    ),
    "requests": _schema(
        verb=_TEXT,
        kind=_TEXT,
        name=_TEXT,
        attempt=_INT,
        due_s=_TIME,
        sent_s=_TIME,
        done_s=_TIME,
        status=_INT,
        outcome=_TEXT,
        message=_TEXT,
    ),
    # `relisted` gaps end in a full LIST, whose rows carry the time `to_s`.
    "gaps": _schema(kind=_TEXT, from_s=_TIME, to_s=_TIME, reason=_TEXT, relisted=_BOOL),
    "fault_steps": _schema(t_s=_TIME, id=_TEXT, step=_TEXT, targets=pa.list_(_TEXT), detail=_TEXT),
    "exits": _schema(t_s=_TIME, component=_TEXT, replica=_TEXT, code=_INT),
    "writes": _schema(
        received_s=_TIME,
        done_s=_TIME,
        component=_TEXT,
        replica=_TEXT,
        verb=_TEXT,
        resource=_TEXT,
        namespace=_TEXT,
        name=_TEXT,
        status=_INT,
    ),
    "gpu_samples": _schema(
        t_s=_TIME, node=_TEXT, gpu_uuid=_TEXT, source=_TEXT, utilization=pa.float64(), memory_used_bytes=_INT
    ),
}

PLAN = {
    "jobs": _schema(
        at_s=_TIME,
        job=_TEXT,
        load=_TEXT,
        tenant=_TEXT,
        priority=_TEXT,
        kind=_TEXT,
        pods=_INT,
        gpus=_INT,
        cpu_milli=_INT,
        memory_bytes=_INT,
        models=pa.list_(_TEXT),
        runtime_s=_TIME,
        fails=_BOOL,
        grace_s=_INT,
        shutdown_s=_TIME,
        lockstep=_BOOL,
        min_pods=_INT,
        topology=_TEXT,
    ),
    "faults": _schema(at_s=_TIME, id=_TEXT, kind=_TEXT, component=_TEXT, for_s=_TIME, spec=_TEXT),
}
