"""The Arrow tables of a run directory. Columns whose names end in `_s` hold seconds on their source's clock."""

import pyarrow as pa
import pyarrow.compute as pc

_TEXT, _TIME, _INT, _BOOL = pa.string(), pa.float64(), pa.int64(), pa.bool_()
_REAL = pa.float64()


def _schema(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(list(columns.items()))


# `listed` rows come from a LIST, so they tell a state and not when it began.
_EVENTS = _schema(
    t_s=_TIME,
    kind=_TEXT,
    type=_TEXT,
    namespace=_TEXT,
    name=_TEXT,
    uid=_TEXT,
    resource_version=_TEXT,
    listed=_BOOL,
    object=_TEXT,
    api_group=_TEXT,
)

CAPTURE = {
    "events": _EVENTS,
    # All that existed as a chapter of a recording began.
    "state": _EVENTS,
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
    "gaps": _schema(kind=_TEXT, from_s=_TIME, to_s=_TIME, reason=_TEXT, relisted=_BOOL, api_group=_TEXT),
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
    # `namespace` and `pod` are dcgm-exporter's word on who holds the GPU.
    "gpu_samples": _schema(
        t_s=_TIME,
        node=_TEXT,
        gpu_uuid=_TEXT,
        source=_TEXT,
        utilization=_REAL,
        memory_used_bytes=_INT,
        memory_total_bytes=_INT,
        memory_utilization=_REAL,
        power_w=_REAL,
        temperature_c=_INT,
        sm_clock_mhz=_INT,
        memory_clock_mhz=_INT,
        throttle_mask=_INT,
        ecc_corrected=_INT,
        ecc_uncorrected=_INT,
        gpu_index=_INT,
        parent_uuid=_TEXT,
        mig_instance=_INT,
        processes=pa.list_(pa.struct({"pid": _INT, "memory_bytes": _INT, "pod_uid": _TEXT})),
        namespace=_TEXT,
        pod=_TEXT,
        steady=_REAL,
        remapped_rows=_INT,
        remap_failed=_BOOL,
        last_xid=_INT,
    ),
    "gpu_events": _schema(t_s=_TIME, node=_TEXT, gpu_uuid=_TEXT, source=_TEXT, kind=_TEXT, code=_INT, detail=_TEXT),
    # `held` is the seconds for which all of the probe's own connections were taken.
    "probes": _schema(
        probe=_TEXT, due_s=_TIME, sent_s=_TIME, done_s=_TIME, held=_REAL, status=_INT, outcome=_TEXT, message=_TEXT
    ),
    "metrics": _schema(t_s=_TIME, source=_TEXT, name=_TEXT, labels=pa.map_(_TEXT, _TEXT), value=_REAL),
    # In seconds: how far an agent's wall clock is ahead of ours, and the round trip by which that was measured.
    "clocks": _schema(t_s=_TIME, node=_TEXT, ahead=_REAL, round_trip=_REAL),
    # In seconds: a process's CPU time over a stretch, and the latest that its event loop woke.
    "overhead": _schema(from_s=_TIME, to_s=_TIME, source=_TEXT, cpu=_REAL, loop_lag=_REAL),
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
        origin=_TEXT,
        time_limit_s=_INT,
        bypass=_TEXT,
        site_wait_s=_TIME,
        speedup=_REAL,
        deadline_s=_TIME,
        after_loads=pa.list_(_TEXT),
        after_jobs=pa.list_(_TEXT),
        template=_TEXT,
        staged=_BOOL,
        retries=_INT,
        gpu_share=_REAL,
        partition=_TEXT,
        successes_needed=_INT,
    ),
    "faults": _schema(at_s=_TIME, id=_TEXT, kind=_TEXT, component=_TEXT, for_s=_TIME, spec=_TEXT),
}


def conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Tables only ever gain columns, and those that an older one lacks are NULL."""
    if batch.schema == schema:
        return batch
    names = batch.schema.names
    columns = [batch[f.name].cast(f.type) if f.name in names else pa.nulls(batch.num_rows, f.type) for f in schema]
    return pa.record_batch(columns, schema=schema)


def shifted(batch: pa.RecordBatch, offset_s: float) -> pa.RecordBatch:
    """Onto another clock."""
    for index, field in enumerate(batch.schema) if offset_s else ():
        if field.name.endswith("_s"):
            batch = batch.set_column(index, field, pc.add(batch[index], offset_s))
    return batch
