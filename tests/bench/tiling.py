"""A long run made of copies of a real one, end to end, with the batches that it was written in."""

import math

import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from stormgpu.rundir import tables
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.manifest import Source
from stormgpu.rundir.segments import read_batches

_VERSIONS = 10**6


def _changed(batch, **columns):
    for name, values in columns.items():
        batch = batch.set_column(batch.schema.get_field_index(name), name, values)
    return batch


def _events(batch, copy):
    """Each copy has its own jobs and pods, on the same nodes and quotas."""
    tag = f"c{copy}-"
    own = pc.is_in(batch["kind"], pa.array(["Job", "Pod", "Event"]))
    text = pc.replace_substring(batch["object"], '"stormgpu.io/job":"', f'"stormgpu.io/job":"{tag}')
    text = pc.replace_substring(text, '"uid":"', f'"uid":"{tag}')
    renamed = {key: pc.if_else(own, _tagged(batch[key], copy), batch[key]) for key in ("name", "uid")}
    versions = pc.add(batch["resource_version"].cast(pa.int64()), copy * _VERSIONS).cast(pa.string())
    batch = _changed(batch, object=text, resource_version=versions, **renamed)
    return batch.filter(pc.invert(batch["listed"])) if copy else batch


def _tagged(names, copy):
    return pc.binary_join_element_wise(f"c{copy}", names, "-")


def _copied(name, batch, copy):
    match name:
        case "events":
            return _events(batch, copy)
        case "requests":
            return _changed(batch, name=_tagged(batch["name"], copy))
        case "jobs":
            return _changed(batch, job=_tagged(batch["job"], copy))
        case "gpu_samples":
            return _changed(batch, processes=pa.nulls(batch.num_rows, batch.schema.field("processes").type))
    return batch


def tiled(source, target, events):
    """Returns how many events it has: at least as many as were asked for."""
    real = RunDir(source)
    manifest = real.read_manifest()
    copies, length_s = math.ceil(events / manifest.sources["run"].rows["events"]), math.ceil(manifest.end_s) + 1
    run = RunDir.create(target, manifest)
    writers = run.capture_writers("run") | {"jobs": run.plan_writer("jobs")}
    for name, writer in writers.items():
        folder = real.plan / name if name == "jobs" else real.capture / "run" / name
        batches = list(read_batches(folder, (tables.CAPTURE | tables.PLAN)[name]))
        whole = pa.concat_batches(batches) if batches else None
        for copy in range(copies if batches else 0):
            moved = _copied(name, whole, copy)
            times = {
                key: pc.add(moved[key], copy * length_s)
                for key in ("t_s", "at_s", "due_s", "sent_s", "done_s", "from_s", "to_s")
                if key in moved.schema.names
            }
            moved, start = _changed(moved, **times), moved.num_rows - whole.num_rows
            for batch in batches:
                writer.append_batch(moved.slice(max(start, 0), max(0, batch.num_rows + min(start, 0))))
                writer.flush()
                start += batch.num_rows
        writer.close()
    rows = {name: writer.rows for name, writer in writers.items()}
    changes = {"planned_jobs": rows.pop("jobs"), "end_s": copies * length_s, "sources": {"run": Source(rows=rows)}}
    run.write_manifest(replace(manifest, **changes))
    return rows["events"]
