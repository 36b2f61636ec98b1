"""A recording, or a window of it, to the nodes, tenants, priorities and jobs of a profile."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from stormgpu.errors import InputError
from stormgpu.judge.database import Database, open_database
from stormgpu.judge.window import Window, clock, span
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.manifest import Manifest
from stormgpu.spec import names, shipped
from stormgpu.spec.policies import Cohort, Priority, Tenant
from stormgpu.spec.profile import Profile
from stormgpu.spec.schedulers import scheduler_named
from stormgpu.spec.workload import Load, NodePool, Template

Row = dict[str, Any]

# What ran as the window began is given this long to get its GPUs again, before anything else arrives.
_HEAD_START_S, _STARTS_PER_S = 3.0, 10
# Between jobs that were waiting then, to keep their order.
_SPACING_S = 0.05


def recordings(profile: Profile) -> list[Load]:
    return [load for load in profile.load if load.trace and Path(load.trace).is_dir()]


def scheduler_of(profile: Profile) -> str | None:
    """That of its recording, unless it names one itself."""
    found = recordings(profile)
    return _manifest(found[0]).scheduler if found and "scheduler" not in profile.written else None


def _manifest(load: Load) -> Manifest:
    manifest = RunDir(Path(str(load.trace))).read_manifest()
    if not manifest.recording:
        raise InputError(
            f"{load.trace} is a run, and only a recording can be a trace", "Run its profile again instead."
        )
    return manifest


def resolved(profile: Profile) -> Profile:
    """With all that its recording gives. Whatever the profile itself says comes first."""
    found = recordings(profile)
    if found[1:]:
        raise InputError(
            f"{profile.origin('load', profile.load.index(found[1]))}: a profile replays only one recording"
        )
    if not found:
        return profile
    [load] = found
    if load.columns or load.sample:
        raise InputError(f"{profile.origin('load', profile.load.index(load))}: `columns` and `sample` are for files")
    until_s = span(_manifest(load), Window(load.since, load.until)).to_s
    # What came after the window still tells how long its jobs ran.
    with open_database(Path(str(load.trace)), Window(load.since)) as db:
        return _Replay(db, until_s, load, profile).profile()


class _Namer:
    """Names that suit a profile, and that stay apart."""

    def __init__(self, length: int) -> None:
        self._length = length
        self.given: dict[str, str] = {}
        self._taken: set[str] = set()

    def __call__(self, text: str) -> str:
        if text not in self.given:
            tidy = re.sub(r"[^a-z0-9]+", "-", text.lower()).removeprefix("system-").strip("-") or "x"
            suffixes = (f"-{nth}" if nth > 1 else "" for nth in range(1, len(self.given) + 2))
            tries = (tidy[: self._length - len(suffix)].rstrip("-") + suffix for suffix in suffixes)
            self.given[text] = next(each for each in tries if each not in self._taken)
            self._taken.add(self.given[text])
        return self.given[text]


class _Replay:
    def __init__(self, db: Database, until_s: float, load: Load, profile: Profile) -> None:
        self._db, self._until_s, self._load, self._profile = db, until_s, load, profile
        self._tenant, self._priority = _Namer(names.TENANT.max_length), _Namer(names.PRIORITY.max_length)
        self._cohort, self._node = _Namer(names.COHORT.max_length), _Namer(names.NODE.max_length - 13)
        self._priorities: dict[str, Priority] = {}
        self._notes: list[str] = []
        self._scheduler = scheduler_named(db.manifest.scheduler)
        db.set(until_s=until_s)

    def _rows(self, query: str) -> list[Row]:
        """The scheduler may have a query of its own."""
        own = self._scheduler.analysis / "replay" / f"{query}.sql"
        return self._db.rows((own if own.exists() else shipped.REPLAY / own.name).read_text())

    def profile(self) -> Profile:
        db, profile, load = self._db, self._profile, self._load
        queues = self._rows("queues")
        tenants, cohorts = self._shares(queues)
        nodes = list(self._nodes())
        jobs, head_s = self._jobs()
        if not jobs:
            raise InputError(f"{load.trace}: no job wanted a GPU in that time")
        tenants |= {job.tenant: Tenant() for job in jobs if job.tenant not in tenants}
        for name, own in profile.tenants.items():
            if name not in tenants and name not in (each.tenant for each in profile.load):
                raise InputError(f"the recording has no tenant {name}; it has {', '.join(sorted(tenants))}")
            keys = [key.rpartition(".")[2] for key in profile.written if key.startswith(f"tenants.{name}.")]
            tenant = replace(tenants.get(name, own), **{key: getattr(own, key) for key in keys})
            tenants[name] = replace(tenant, lend=tenant.lend and min(tenant.lend, tenant.quota or 0))
        if gaps := db.sql.execute("SELECT count(DISTINCT from_s) FROM gaps WHERE kind IN ('Pod', 'Job')").fetchall()[0][
            0
        ]:
            self._notes.append(f"the recording has {gaps} gaps, in which jobs may have come and gone unseen")
        if self._scheduler.traits.has_queue:
            [left] = self._rows("unqueued")
            if left["jobs"]:
                self._notes.append(f"{left['jobs']:,} of its jobs went through no queue, and here they must")
            if left["quotas"]:
                self._notes.append(f"the ResourceQuotas on GPUs in {', '.join(left['quotas'])} are not restored")
        ends = clock(db.manifest, db.start_s), clock(db.manifest, self._until_s)
        notes = [f"replays {len(jobs):,} jobs from {ends[0]} to {ends[1]}", *self._notes]
        lasts_s = load.start_s + head_s + (self._until_s - db.start_s) / load.speedup
        return replace(
            profile,
            nodes=profile.nodes if "nodes" in profile.written else nodes,
            tenants=tenants,
            cohorts=cohorts | profile.cohorts,
            priorities=self._priorities | profile.priorities,
            sections=profile.sections | self._policies(queues),
            load=[replace(load, recorded=jobs, notes=notes) if each is load else each for each in profile.load],
            lasts_s=lasts_s,
        )

    def _shares(self, queues: list[Row]) -> tuple[dict[str, Tenant], dict[str, Cohort]]:
        tenants: dict[str, Tenant] = {}
        cohorts: dict[str, Cohort] = {}
        for row in queues:
            parent = row["parent"] and self._cohort(row["parent"])
            share = {"quota": row["quota"], "borrow": row["borrow"], "lend": row["lend"], "weight": row["weight"]}
            if parent:
                cohorts.setdefault(parent, Cohort())
            if row["is_cohort"]:
                cohorts[self._cohort(row["name"])] = Cohort(parent=parent, **share)
            else:
                share["order"] = "strict" if row["strict"] else "best-effort"
                tenants[self._tenant(row["name"])] = Tenant(cohort=parent, **share)
        return tenants, cohorts

    def _policies(self, queues: list[Row]) -> dict[str, dict[str, Any]]:
        """A profile has one setting for all queues."""
        name, section = self._scheduler.name, self._scheduler.section
        if not section:
            return {}
        found = dict(self._profile.sections.get(name, {}))
        for key, written in section.replayed.items():
            used = [row[key] for row in queues if row.get(key)]
            if used and f"{name}.{written}" not in self._profile.written:
                found[key] = statistics.mode(used)
                if len(set(used)) > 1:
                    self._notes.append(f"its queues differ in the preemption policy {key}, and all get {found[key]}")
        return {name: changes} if (changes := section.changes(found)) else {}

    def _nodes(self) -> Iterable[NodePool]:
        pools: dict[tuple[Any, ...], list[str]] = defaultdict(list)
        for row in self._rows("nodes"):
            name = self._node(row.pop("node"))
            pools[tuple(row.items())].append(name)
        for shape, members in pools.items():
            fields = {key: value for key, value in shape if value is not None}
            pool = _Namer(names.POOL.max_length)(fields.pop("pool", "gpu"))
            yield NodePool(pool=pool, count=len(members), names=members, **fields)

    def _jobs(self) -> tuple[list[Template], float]:
        rows, speedup, start_s = self._rows("jobs")[: self._load.limit], self._load.speedup, self._db.start_s
        running = sum(row["was_running"] for row in rows)
        waiting = sum(not row["was_running"] and row["due_s"] <= start_s for row in rows)
        head_s = _HEAD_START_S + running / _STARTS_PER_S if running else 0.0
        namer, jobs = _Namer(names.JOB.max_length - len(self._load.name) - 1), []
        for index, (row, runtime_s) in enumerate(zip(rows, self._runtimes(rows), strict=True)):
            at_s = head_s + min(index - running, waiting) * _SPACING_S + max(0, row["due_s"] - start_s) / speedup
            pods = math.ceil(row["gpus"] / row["gpus_each"])
            jobs.append(
                Template(
                    name=namer(row["job"].partition("/")[2] if row["alone"] else row["job"]),
                    origin=row["job"],
                    at_s=0.0 if row["was_running"] else at_s,
                    tenant=self._tenant(row["tenant"]),
                    priority=self._ranked(row),
                    pods=pods,
                    min_pods=min(pods, row["needed"]),
                    gpus=row["gpus_each"],
                    cpu_milli=row["cpu_milli"] or 0,
                    memory_bytes=row["memory_bytes"] or 0,
                    runtime_s=None if runtime_s is None else runtime_s / speedup + head_s * row["was_running"],
                    was_on=tuple(self._node.given[each] for each in row["was_on"] or () if each in self._node.given),
                )
            )
        if running or waiting:
            self._notes.append(
                f"{running:,} were running as it began and go first; {waiting:,} were waiting, and wait anew"
            )
        return jobs, head_s

    def _ranked(self, row: Row) -> str | None:
        value = min(row["rank"], 10**9)
        if not (row["priority"] or value):
            return None
        name = self._priority(row["priority"] or f"value-{value}".replace("--", "-minus-"))
        self._priorities.setdefault(name, Priority(value=value, preempts=row["preempts"]))
        return name

    def _runtimes(self, rows: list[Row]) -> list[float | None]:
        """A job that never ran gets the median of its tenant's, or else of all."""
        known: dict[str | None, list[float]] = defaultdict(list)
        for row in rows:
            for key in (row["tenant"], None) if row["ran_s"] is not None and not row["was_running"] else ():
                known[key].append(row["ran_s"])
        medians = {key: statistics.median(times) for key, times in known.items()}
        assumed: dict[str, list[str]] = defaultdict(list)
        runtimes = []
        for row in rows:
            runtimes.append(row["ran_s"] if row["ran"] else medians.get(row["tenant"], medians.get(None)))
            if row["ran_s"] is None:
                why = "had not ended" if row["ran"] else "never ran"
                assumed[f"{why}: {'for ever' if runtimes[-1] is None else f'{runtimes[-1]:,.1f} s'}"].append(row["job"])
        for how, jobs in assumed.items() if self._load.runtime_s is None else ():
            more = f" and {len(jobs) - 3:,} more" if len(jobs) > 3 else ""
            self._notes.append(f"run time assumed for what {how}, for {', '.join(jobs[:3])}{more}")
        return runtimes
