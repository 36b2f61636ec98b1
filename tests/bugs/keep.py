"""Makes a small copy of a run, for the quick tests to judge: `python -m tests.bugs.keep RUN tests/data/bugs/NAME`."""

import json
import re
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from stormgpu.rundir import tables
from stormgpu.rundir.segments import read_batches

# No check that runs unasked reads these.
_LEFT_OUT = ("gpu_samples", "overhead")
_PACKING = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", compression_level=19))


def _without_managed_fields(text):
    body = json.loads(text)
    body["metadata"].pop("managedFields", None)
    return json.dumps(body, separators=(",", ":"))


def _copy(source, target, schema):
    table = pa.Table.from_batches(read_batches(source, schema), schema).combine_chunks()
    if "object" in schema.names:
        table = table.filter(pc.field("kind") != "Lease")
        slim = pa.array(map(_without_managed_fields, table["object"].to_pylist()), pa.string())
        table = table.set_column(schema.names.index("object"), "object", slim)
    if table.num_rows:
        target.mkdir(parents=True)
        with pa.ipc.new_stream(target / "000000.arrows", schema, options=_PACKING) as writer:
            writer.write_table(table)
    return table.num_rows


def keep(run, target):
    # The manifest names the folders in which the profile and the run were.
    manifest = json.loads(re.sub(r'"/[^"\s]*/(?=[\w-]+(\.yaml|"))', '"', (run / "manifest.json").read_text()))
    for name, schema in tables.PLAN.items():
        _copy(run / "plan" / name, target / "plan" / name, schema)
    manifest["sources"]["run"]["rows"] = {
        name: _copy(run / "capture/run" / name, target / "capture/run" / name, schema)
        for name, schema in tables.CAPTURE.items()
        if name not in _LEFT_OUT
    }
    (target / "manifest.json").write_text(json.dumps(manifest, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    keep(*map(Path, sys.argv[1:]))
