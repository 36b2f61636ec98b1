"""The ways in which a case can be varied, and which of them to try next."""

import contextlib
import copy
import functools
import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from stormgpu.campaign.hunt.cases import Case, Document, make_case, seconds
from stormgpu.campaign.hunt.edits import edits
from stormgpu.campaign.hunt.trials import Trial
from stormgpu.errors import InputError
from stormgpu.spec.schedulers import sections

# It changes a document in place.
Mutation = Callable[[Document], None]
Maker = Callable[[], list[Document]]

# A run costs as much with one mutation as with several, and shrinking sorts out which mattered.
_AT_ONCE = 5
_MOST_FAULTS = 8
_TRIES = 100
_FAMILIES = {"edits": 4, "calls": 2, "faults": 2, "settings": 2}
# Every component writes these all the time, and the load does not depend on them.
_NOISE = ("leases", "events", "secrets", "customresourcedefinitions")
# By section of the profile, values to try for its keys.
_SETTINGS: dict[str, Mapping[str, list[Any]]] = {
    "load": {
        "kind": ["Job", "Pod"],
        "pods": [1, 2, 3],
        "min_pods": [1],
        "gpus": [0, 1, 2, 4, 8],
        "arrival": ["burst", {"poisson": "10/s"}],
        "start": ["0s", "2s", "5s"],
        "runtime": ["100ms", "2s", "6s", "forever"],
        "failure_rate": ["50%"],
        "pod_retries": [0],
        "shutdown": ["3s"],
        "time_limit": ["2s"],
        "topology": ["node", "rack", "numa"],
        "bypass": ["queue", "scheduler"],
    },
    "tenants": {
        "quota": [0, 2, 4, 8, 16],
        "borrow": [0, 4, "unlimited"],
        "lend": [0, 2],
        "weight": [1, 3],
        "order": ["strict", "best-effort"],
    },
    "nodes": {"count": [1, 2, 4], "racks": [1, 2]},
    "lab": {"replicas": [{"scheduler": 2}, {"controller-manager": 2}]},
    **{name: section.mutations for name, section in sections().items()},
}


class Mutator:
    """Tries first what it has not tried, and then favours what has led to new transitions."""

    def __init__(self, rng: random.Random, span_s: float) -> None:
        """Faults and actions fall within `span_s`, and mostly early, when more is left for them to disturb."""
        self._rng, self._span_s = rng, span_s
        self._tries: Counter[str] = Counter()
        self._gains: Counter[str] = Counter()
        self._writes: set[tuple[str, str, str]] = set()

    def learn(self, trial: Trial, labels: Iterable[str], gained: bool) -> None:
        self._writes |= {each for each in trial.sights.writes if each[2] not in _NOISE}
        self._gains.update(labels if gained else ())

    def vary(self, parent: Trial, wanted: Callable[[Case], bool]) -> tuple[Case, list[str]]:
        """A valid variation, and the labels of the mutations that made it."""
        rng, labels = self._rng, list[str]()
        landed = [fault for index, fault in enumerate(parent.case.faults) if index not in parent.missed]
        kept = rng.sample(landed, min(len(landed), _MOST_FAULTS - _AT_ONCE))
        case = make_case(parent.case.document | {"faults": kept})
        families = {name: family for name, family in self.mutations(parent).items() if family}
        for _ in range(_TRIES):
            family = families[rng.choices(list(families), [_FAMILIES[name] for name in families])[0]]
            label = rng.choices(list(family), [(1 + self._gains[e]) / (1 + self._tries[e]) ** 4 for e in family])[0]
            self._tries[label] += 1
            family[label](document := copy.deepcopy(case.document))
            with contextlib.suppress(InputError):
                if (varied := make_case(document)).text != case.text and wanted(varied):
                    case = varied
                    labels.append(label)
            if len(labels) == _AT_ONCE:
                break
        return case, labels

    def mutations(self, parent: Trial) -> dict[str, dict[str, Mutation]]:
        def adding(makers: Iterable[tuple[str, Maker]]) -> dict[str, Mutation]:
            return {label: functools.partial(_add, make) for label, make in makers}

        return {
            "edits": adding(edits(parent, self._span_s, self._rng)),
            "calls": adding(self._calls(parent.case)),
            "faults": adding(self._faults(parent)),
            "settings": dict(self._settings(parent.case)),
        }

    def _timed(self, kind: str, lasts: Iterable[float] = (), **keys: Any) -> Maker:
        """Of each list among `keys`, one value is drawn."""

        def make() -> list[Document]:
            rng, drawn = self._rng, {"for": [seconds(each) for each in lasts], **keys}
            chosen = {key: rng.choice(value) for key, value in drawn.items() if value}
            return [{"at": seconds(round(rng.triangular(0, self._span_s, 0), 1)), "kind": kind, **chosen}]

        return make

    def _calls(self, case: Case) -> Iterator[tuple[str, Maker]]:
        for component, verb, path in sorted(self._writes):
            resource, _, part = path.partition("/")
            which = {"target": [component], "verb": [verb], "resource": [resource], "subresource": part and [part]}
            for kind in ("request-hold", "request-fail", "answer-loss"):
                status = [409, 429, 500] if kind == "request-fail" else []
                yield (
                    f"{kind} {component} {verb} {path}",
                    self._timed(kind, (2, 4), **which, count=[1, 3], status=status),
                )
        watched = sorted({resource.plural for resource, _ in case.adapter.watches} - set(_NOISE))
        for component in case.plan.profile.controllers:
            for resource in watched:
                for kind in ("watch-delay", "relist"):
                    which = {"target": [component], "resource": [resource]}
                    yield f"{kind} {component} {resource}", self._timed(kind, (1, 3, 5), **which)

    def _faults(self, parent: Trial) -> Iterator[tuple[str, Maker]]:
        plan = parent.case.plan
        for target in ([each] for each in plan.profile.controllers):
            yield f"controller-kill {target[0]}", self._timed("controller-kill", (1, 3), target=target)
            yield f"partition {target[0]}", self._timed("partition", (2, 6), target=target, mode=["drop", "reset"])
            yield f"latency {target[0]}", self._timed("latency", (4,), target=target, delay=["100ms", "400ms"])
        yield "controller-kill apiserver", self._timed("controller-kill", (1,), target=["apiserver"])
        for kind, lasts in {"node-loss": 9, "node-drain": 3, "node-flap": 4, "gpu-failure": 4}.items():
            yield kind, self._timed(kind, (lasts,))
        yield "pod-kill", self._timed("pod-kill", graceful=[True, False])
        yield "pod-kill exit_code", self._timed("pod-kill", exit_code=[0, 2], count=[1, 2])
        if limited := [name for name, tenant in plan.tenants.items() if tenant.quota is not None]:
            yield "quota-change", self._timed("quota-change", (0, 3), tenant=limited, quota=[0, 2, 16])
            yield "queue-pause", self._timed("queue-pause", (3,), tenant=limited)

    def _settings(self, case: Case) -> Iterator[tuple[str, Mutation]]:
        def change(section: str, key: str, document: Document) -> None:
            holder = document.setdefault(section, {})
            if section == "tenants":
                name = self._rng.choice(list(case.plan.tenants))
                holder = holder[name] = holder.get(name) or {}
            elif isinstance(holder, list):
                holder = self._rng.choice(holder)
            holder[key] = copy.deepcopy(self._rng.choice(_SETTINGS[section][key]))

        for section in ("load", "tenants", "nodes", "lab", case.plan.profile.scheduler):
            for key in _SETTINGS.get(section, ()):
                yield f"{section}.{key}", functools.partial(change, section, key)
        yield "seed", lambda document: document.update(seed=self._rng.randrange(10**6))


def _add(make: Maker, document: Document) -> None:
    document["faults"] = [*document.get("faults", ()), *make()]
