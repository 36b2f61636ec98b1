"""The entries of `faults`."""

from dataclasses import dataclass
from typing import Any

from stormgpu.spec import limits, names, units
from stormgpu.spec import scalars as s
from stormgpu.spec.fault_kinds import fault_kind, kind_names
from stormgpu.spec.faults import Fault, Trigger
from stormgpu.spec.language.fault_keys import COMPONENTS, CONTROLLERS, NODE_SELECTORS
from stormgpu.spec.profile import LabSettings
from stormgpu.spec.schedulers import scheduler_named
from stormgpu.spec.shapes import Cursor, Fields, Key, Mistakes, Record, Scalar, Schema

_STATES = ("pending", "bound", "running", "finished")


def _amount(text: str) -> dict[str, float]:
    if "%" not in text and "." not in text:
        return {"count": units.whole(text, 1, limits.JOBS * limits.PODS_PER_JOB)}
    share = units.share(text)
    if share == 0 or (share == 1 and "%" not in text):
        raise ValueError("expected a number of pods, such as 10, or a share above 0, such as 50% or 100%")
    return {"share": share}


def _trigger(job: str | None = None, load: str | None = None, **states: Any) -> Trigger:
    ((state, amount),) = states.items()
    return Trigger(**{"state": state, "job": job, "load": load, **amount})


def _exclusive(fields: Fields, *pairs: tuple[str, str]) -> Mistakes:
    for first, second in pairs:
        if first in fields and second in fields:
            yield second, f"give either `{first}` or `{second}`, not both"


def _trigger_rules(fields: Fields) -> Mistakes:
    yield from _exclusive(fields, ("job", "load"))
    if sum(state in fields for state in _STATES) != 1:
        yield "", f"needs exactly one of {', '.join(_STATES)}"


def _rules(fields: Fields) -> Mistakes:
    kind, target = fault_kind(fields["kind"]), fields.get("target")
    yield from _exclusive(fields, ("when", "every"), ("count", "share"), ("job", "load"))
    if fields.get("times", 1) > 1 and "every" not in fields:
        yield "times", "needs `every`, the time between occurrences"
    yield from (("", f"{fields['kind']} needs `{key}`") for key in kind.required if key not in fields)
    yield from kind.rules(fields)
    if fields.get("pick") == "random" and _means_busiest(fields):
        yield "pick", "contradicts `busiest`"
    if target not in kind.targets and (target or (kind.targets and "nodes" not in kind.targets)):
        yield "target", f"{fields['kind']} needs one of these targets: {', '.join(kind.targets)}"
    elif target in COMPONENTS:
        selectors = NODE_SELECTORS if "nodes" in kind.targets else ()
        yield from ((key, f"selects nodes, but the target is {target}") for key in selectors if key in fields)
    elif "replica" in fields:
        yield "replica", f"needs a `target`: {', '.join(CONTROLLERS)}"


def _means_busiest(fields: Fields) -> bool:
    picks = "pick" in fault_kind(fields["kind"]).keys
    return fields.get("target") == "busiest" or (fields.get("nodes") == ["busiest"] and picks)


_AMOUNT = Scalar("a number of pods or a share", _amount, {"type": ["number", "string"]})
_TRIGGER = Record(
    _trigger,
    {
        **{state: Key(_AMOUNT, f"This many pods, or this share of the planned, are {state}.") for state in _STATES},
        "job": Key(s.name(names.JOB), "Counts only this job's pods."),
        "load": Key(s.reference(names.LOAD), "Counts only this load's pods."),
    },
    _trigger_rules,
)
_ONCE = {
    "kind": Key(s.word("kind of fault", *kind_names()), "What to break.", required=True),
    "at": Key(s.DURATION, "When; with `when`, the time from which the trigger is watched.", "at_s"),
    "when": Key(_TRIGGER, "Waits for an observed state."),
    "jitter": Key(s.DURATION, "Delays each occurrence by a seeded random time up to this.", "jitter_s"),
}
_REPEATED = {
    "every": Key(s.INTERVAL, "Repeats it; without `times`, until the last job has arrived.", "every_s"),
    "times": Key(s.whole(1, limits.FAULTS), "How often it happens."),
}


def _keys(name: str) -> dict[str, Key]:
    kind = fault_kind(name)
    return {**_ONCE, **(_REPEATED if kind.repeats else {}), **kind.keys}


def _every_key() -> dict[str, Key]:
    keys = {key: each for name in kind_names() for key, each in _keys(name).items()}
    targets = dict.fromkeys(each for name in kind_names() for each in fault_kind(name).targets)
    # Each kind has words of its own for these.
    keys["method"] = fault_kind("node-loss").keys["method"]
    return keys | {"target": Key(s.word("target", *targets), "A component, nodes, or what to upgrade.")}


@dataclass(frozen=True)
class WrittenFault:
    """A fault whose defaults are still open, since they depend on the scheduler and the lab."""

    fields: Fields
    where: str

    def resolve(self, lab: LabSettings, scheduler: str) -> Fault:
        kind = fault_kind(self.fields["kind"])
        fields = {"for_s": kind.lasts_s, **self.fields}
        if _means_busiest(fields):
            fields["pick"] = "busiest"
            if fields.get("nodes") == ["busiest"]:
                del fields["nodes"]
        if fields.get("target") == "scheduler":
            fields["target"] = scheduler_named(scheduler).decider.name
        elif fields.get("target") not in COMPONENTS:
            fields["target"] = kind.subject
        fields |= kind.defaults(self.fields, lab)
        extras = {key: fields.pop(key) for key in list(fields) if key not in Fault.__struct_fields__}
        return Fault(**fields, extras=extras, until_last_arrival="every_s" in fields and "times" not in fields)


class FaultShape:
    """Which keys a fault takes depends on its kind."""

    def read(self, at: Cursor) -> WrittenFault:
        written = at.value.get("kind")
        name = written.data.strip().lower() if written and isinstance(written.data, str) else ""
        own = _keys(name) if name in kind_names() else _every_key()
        refusal = f"does not apply to {name}, which takes {', '.join(list(own)[1:])}"
        others = [key for key in at.value.data if key not in own] if isinstance(at.value.data, dict) else []
        refused = {key: refusal for key in others if key in _every_key()}
        return WrittenFault(Record(dict, own, _rules, refused).read(at), at.where)

    def schema(self) -> Schema:
        by_kind = [
            {"if": {"properties": {"kind": {"const": name}}}, "then": {"propertyNames": {"enum": list(_keys(name))}}}
            for name in kind_names()
        ]
        return {**Record(dict, _every_key()).schema(), "allOf": by_kind}
