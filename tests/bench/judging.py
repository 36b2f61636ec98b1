"""Times a bare scan of a run, and then every check: `python -m tests.bench.judging RUN FILE.json`."""

import json
import sys
import time
from pathlib import Path

import duckdb
import pyarrow as pa

from stormgpu.judge import checks
from stormgpu.judge.stored import gathered
from stormgpu.judge.verdict import judge
from stormgpu.rundir import tables
from stormgpu.rundir.segments import read_batches
from stormgpu.spec.catalog import catalog
from stormgpu.spec.profile import Check

_LIMITS = {True: ("min", 0.0), False: ("max", 1e6)}


def scan(path):
    schema = tables.CAPTURE["events"]
    batches = gathered(read_batches(path / "capture" / "run" / "events", schema))
    events = pa.RecordBatchReader.from_batches(schema, batches)
    return duckdb.from_arrow(events).aggregate("count(object ->> '$.status.phase')").fetchall()


def every_threshold():
    for name, kind in catalog().items():
        stat, limit = _LIMITS[kind.higher_is_better] if kind.limits else (None, None)
        if kind.role == "threshold":
            yield Check(name=name, stat=stat, limit=limit)


def main(path, out):
    seconds, evaluate = {}, checks.evaluate

    def timed(name, work, *arguments):
        began = time.perf_counter()
        answer = work(*arguments)
        seconds[name] = seconds.get(name, 0) + time.perf_counter() - began
        return answer

    checks.evaluate = lambda db, kind, check, **how: timed(kind.name, lambda: evaluate(db, kind, check, **how))
    timed("scan", scan, path)
    result = timed("all", judge, path, list(every_threshold()))[path]
    out.write_text(json.dumps({"seconds": seconds, "verdicts": {each.id: each.verdict for each in result.checks}}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
