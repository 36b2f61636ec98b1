"""A recording's jobs, with their pod sets, priorities and times."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec

from stormgpu.judge.replay.recording import OF_ONE_NODE, Namer, Recording, Row
from stormgpu.spec import names
from stormgpu.spec.gpus import stand_for_gpus
from stormgpu.spec.policies import Priority
from stormgpu.spec.workload import PASSING_TAINTS, Template
from stormgpu.workloads.job import JOB
from stormgpu.workloads.jobset import JOBSET
from stormgpu.workloads.kind import SIMULATED_IMAGE
from stormgpu.workloads.paths import put

# What ran as the window began is given this long to get its GPUs again, before anything else arrives.
_HEAD_START_S, _STARTS_PER_S = 3.0, 10
# Between jobs that were waiting then, to keep their order.
_SPACING_S = 0.05
# What a JobSet's name leaves of 63 characters for those of its pods.
_LONGEST_SET_NAME = 46
_TERMS = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"


class _Asks(NamedTuple):
    """Of one pod. Its `placement` is JSON."""

    gpus: float
    cpu_milli: int
    memory_bytes: int
    resources: tuple[tuple[str, int], ...]
    placement: bytes


def _given(fields: Row) -> Row:
    return {key: value for key, value in fields.items() if value}


def _placement(row: Row, nodes: Callable[[list[str]], list[str]]) -> Row:
    """`nodes` gives the names that nodes have in the replay."""

    def kept(requirement: Row) -> Row:
        if requirement["key"] not in OF_ONE_NODE:
            return _given(requirement)
        named = nodes(requirement["values"] or []) if row["names_own_nodes"] else []
        return requirement | {"key": OF_ONE_NODE[0], "values": named} if named else {}

    terms = [list(filter(None, map(kept, term or ()))) for term in row["node_terms"]]
    lasting = [_given(each) for each in row["tolerations"] if not (each["key"] or "").startswith(PASSING_TAINTS)]
    placement: Row = _given({"tolerations": lasting})
    if terms and all(terms):
        put(placement, _TERMS, [{"matchExpressions": term} for term in terms])
    return placement


class Jobs:
    def __init__(self, recording: Recording) -> None:
        self._recording, self._load = recording, recording.load
        self._priority = Namer(names.PRIORITY.max_length)
        self.priorities: dict[str, Priority] = {}
        # By their pod sets, the manifests of the jobs whose pods differ.
        self.kinds: dict[tuple[tuple[_Asks, int], ...], tuple[int, Row]] = {}
        self._known_nodes = {row["node"] for row in recording.db.rows("SELECT node FROM nodes")}
        self._rounded: set[str] = set()
        self._rows = recording.rows("jobs")[: self._load.limit]
        self._running = sum(row["was_running"] for row in self._rows)
        self.head_s = _HEAD_START_S + self._running / _STARTS_PER_S if self._running else 0.0
        self._sets: dict[str, Counter[_Asks]] = {row["job"]: Counter() for row in self._rows}
        for row in recording.rows("pod_sets"):
            if row["job"] in self._sets:
                self._sets[row["job"]][self._asks(row)] += row["pods"]

    @property
    def recorded(self) -> list[str]:
        return list(self._sets)

    @property
    def asked(self) -> str:
        """All that their pods name, as JSON."""
        every = {each for sets in self._sets.values() for each in sets}
        return "".join(msgspec.json.encode(each.resources).decode() + each.placement.decode() for each in every)

    def _renamed(self, nodes: list[str]) -> list[str]:
        return [self._recording.node(each) for each in nodes if each in self._known_nodes]

    def _asks(self, row: Row) -> _Asks:
        recording, gpus = self._recording, row["gpus"]
        if row["share"] and row["share"] < 1 and recording.profile.under_test.marks.gpu_share:
            gpus = math.ceil(round(100 * row["share"], 6)) / 100
        elif row["share"] or row["claims_a_part"]:
            gpus = 1
            self._rounded.add(row["job"])
        resources = tuple((each["name"], each["amount"]) for each in row["resources"] or ())
        if not recording.same_nodes:
            offered = {name for pool in recording.profile.nodes for name in getattr(pool, "resources", ())}
            resources = tuple(each for each in resources if each[0] in offered or stand_for_gpus(each[:1]))
        placement = _placement(row, self._renamed) if recording.same_nodes else {}
        return _Asks(gpus, row["cpu_milli"], row["memory_bytes"], resources, msgspec.json.encode(placement))

    def templates(self) -> list[Template]:
        recording, rows, running = self._recording, self._rows, self._running
        speedup, start_s, head_s = self._load.speedup, recording.db.start_s, self.head_s
        waiting = sum(not row["was_running"] and row["due_s"] <= start_s for row in rows)
        longest = _LONGEST_SET_NAME if any(len(sets) > 1 for sets in self._sets.values()) else names.JOB.max_length
        namer, jobs = Namer(max(4, longest - len(self._load.name) - 1)), []
        for index, (row, runtime_s) in enumerate(zip(rows, self._runtimes(rows), strict=True)):
            at_s = head_s + min(index - running, waiting) * _SPACING_S + max(0, row["due_s"] - start_s) / speedup
            jobs.append(
                Template(
                    name=namer(row["job"].partition("/")[2] if row["alone"] else row["job"]),
                    origin=row["job"],
                    at_s=0.0 if row["was_running"] else at_s,
                    tenant=recording.tenant(row["tenant"]),
                    priority=self._ranked(row),
                    runtime_s=None if runtime_s is None else runtime_s / speedup + head_s * row["was_running"],
                    was_on=self._nodes(row),
                    head_start_s=head_s * row["was_running"],
                    waited_s=max(0, row["waited_s"]) if row["ran"] and not row["was_running"] else None,
                    **self._sizes(row),
                )
            )
        if running or waiting:
            recording.notes.append(
                f"{running:,} were running as it began and go first; {waiting:,} were waiting, and wait anew"
            )
        if self._rounded:
            recording.notes.append(f"{len(self._rounded):,} had a part of a GPU for each pod, and here get a whole one")
        return jobs

    def _nodes(self, row: Row) -> tuple[str, ...]:
        """A scheduler picks among equal nodes at random. A job prefers its old pick, unless picking is in question."""
        recording, profile = self._recording, self._recording.profile
        tuned = (
            profile.scheduler != recording.scheduler.name
            or profile.kube.config
            or profile.sections
            or profile.lab.flags
        )
        nodes = row["was_on"] or (None if tuned or not recording.same_nodes else row["went_to"])
        return tuple(recording.node.given[each] for each in nodes or () if each in recording.node.given)

    def _sizes(self, row: Row) -> dict[str, Any]:
        """The largest pods come first. They stand for all wherever pods cannot differ."""
        sets = self._sets[row["job"]] or Counter({_Asks(row["gpus"] // row["pods"], 0, 0, (), b"{}"): row["pods"]})
        largest = next(iter(sets))
        pods = (
            math.ceil(sum(each.gpus * count for each, count in sets.items()) / largest.gpus - 1e-9)
            if largest.gpus
            else sets.total()
        )
        load = self._load
        resized = (
            load.kind == "Pod"
            or load.resources
            or load.min_pods
            or any((load.pods, load.gpus, load.cpu_milli, load.memory_bytes, load.time_limit_s))
        )
        return largest._asdict() | {
            "placement": msgspec.json.decode(largest.placement) or None,
            "gpus": int(largest.gpus),
            "gpu_share": largest.gpus % 1 or None,
            "pods": pods,
            "min_pods": min(pods, row["needed"]),
            "kind": self._kind(sets) if len(sets) > 1 and not (resized or load.manifest) else None,
        }

    def _kind(self, sets: Counter[_Asks]) -> int:
        own = self._recording.profile.under_test.job
        if (key := tuple(sets.items())) not in self.kinds:
            body = (JOBSET if own is JOB else own).made_of([(pods, self._spec(asks)) for asks, pods in key])
            self.kinds[key] = len(self.kinds), body
        return self.kinds[key][0]

    def _spec(self, asks: _Asks) -> Row:
        limits = _given({self._recording.gpu.resource: math.ceil(asks.gpus), **dict(asks.resources)})
        requests = _given({"cpu": asks.cpu_milli and f"{asks.cpu_milli}m", "memory": asks.memory_bytes})
        container = {
            "name": "work",
            "image": SIMULATED_IMAGE,
            "resources": {"requests": requests | limits, "limits": limits},
        }
        return {"restartPolicy": "Never", "containers": [container], **msgspec.json.decode(asks.placement)}

    def _ranked(self, row: Row) -> str | None:
        value = min(row["rank"], 10**9)
        if not (row["priority"] or value):
            return None
        name = self._priority(row["priority"] or f"value-{value}".replace("--", "-minus-"))
        self.priorities.setdefault(name, Priority(value=value, preempts=row["preempts"]))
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
            self._recording.notes.append(f"run time assumed for what {how}, for {', '.join(jobs[:3])}{more}")
        return runtimes
