"""The entries of `faults`."""

import re
from dataclasses import dataclass, replace
from typing import Any, get_args

from stormgpu.spec import limits, names, units
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import (
    ON_REQUESTS,
    ON_WATCHES,
    Confirm,
    Fault,
    FaultKind,
    PartitionMode,
    Propagation,
    Trigger,
    Verb,
)
from stormgpu.spec.language.raw import MANIFESTS, ONE_MANIFEST, Patch
from stormgpu.spec.problems import quote
from stormgpu.spec.profile import LabSettings
from stormgpu.spec.schedulers import programs, scheduler_named
from stormgpu.spec.shapes import Cursor, Either, Fields, Key, Mistakes, OneKey, Record, Scalar, Schema, Then

_STATES = ("pending", "bound", "running", "finished")
_RELAYED = ("scheduler", *programs())
_COMPONENTS = (*_RELAYED, "apiserver", "etcd")

_TIMING = ("kind", "at", "when", "every", "times", "jitter")
_NODE_SELECTORS = ("nodes", "pool", "rack", "count", "share", "pick")
_ON_NODES = (*_TIMING, "for", "target", *_NODE_SELECTORS)
_ON_COMPONENTS = (*_TIMING, "for", "target", "replica")
_ON_CALLS = (*_ON_COMPONENTS, "verb", "resource", "subresource", "name", "count")


@dataclass(frozen=True)
class _Kind:
    keys: tuple[str, ...]
    # Without `for`. None is for ever.
    lasts_s: float | None
    targets: tuple[str, ...] = ("nodes", "busiest")


_KINDS = {
    "node-loss": _Kind((*_ON_NODES, "delete", "method"), None),
    "node-drain": _Kind(_ON_NODES, None),
    "node-flap": _Kind((*_ON_NODES, "period"), 10.0),
    "gpu-failure": _Kind((*_ON_NODES, "gpus"), None),
    "pod-kill": _Kind(
        (*_TIMING, "nodes", "pool", "rack", "count", "share", "job", "load", "graceful", "index", "exit_code"), 0.0, ()
    ),
    "controller-kill": _Kind((*_ON_COMPONENTS, "graceful"), None, _COMPONENTS),
    "controller-pause": _Kind(_ON_COMPONENTS, 10.0, _COMPONENTS),
    "partition": _Kind((*_ON_NODES, "replica", "mode"), 10.0, (*_RELAYED, "nodes", "busiest")),
    "latency": _Kind((*_ON_NODES, "replica", "delay"), 10.0, (*_RELAYED, "nodes", "busiest")),
    "admission-outage": _Kind((*_TIMING, "for", "check"), 10.0, ()),
    "exec": _Kind((*_ON_NODES, "inject", "heal", "confirm"), None, (*_COMPONENTS, "nodes", "busiest")),
    "apply": _Kind((*_ON_NODES, "manifest", "confirm"), None, (*_COMPONENTS, "nodes", "busiest")),
    "quota-change": _Kind((*_TIMING, "for", "tenant", "quota"), 0.0, ()),
    "queue-pause": _Kind((*_TIMING, "for", "tenant"), 10.0, ()),
    "job-stop": _Kind(("kind", "at", "when", "jitter", "job"), 0.0, ()),
    "request-hold": _Kind(_ON_CALLS, 10.0, _RELAYED),
    "request-fail": _Kind((*_ON_CALLS, "status"), 10.0, _RELAYED),
    "answer-loss": _Kind(_ON_CALLS, 10.0, _RELAYED),
    "watch-delay": _Kind((*_ON_COMPONENTS, "resource"), 10.0, _RELAYED),
    "relist": _Kind((*_ON_COMPONENTS, "resource"), 0.0, _RELAYED),
    "object-create": _Kind((*_TIMING, "manifest"), 0.0, ()),
    "object-patch": _Kind((*_TIMING, "object", "tenant", "patch", "subresource"), 0.0, ()),
    "object-delete": _Kind((*_TIMING, "object", "tenant", "propagation"), 0.0, ()),
}
_CUSTOM = {"exec": ("inject", "heal", "confirm"), "apply": ("manifest", "confirm")}
_ACTIONS = {
    "quota-change": ("tenant", "quota"),
    "queue-pause": ("tenant",),
    "job-stop": ("job",),
    "object-create": ("manifest",),
    "object-patch": ("object", "patch"),
    "object-delete": ("object",),
}
_NEEDED = _CUSTOM | _ACTIONS | dict.fromkeys((*ON_REQUESTS, *ON_WATCHES), ("resource",))
_NODE_WORDS = ("${node}", "${provider_id}", "${instance}")


def _amount(text: str) -> dict[str, float]:
    if "%" not in text and "." not in text:
        return {"count": units.whole(text, 1, limits.JOBS * limits.PODS_PER_JOB)}
    share = units.share(text)
    if share == 0 or (share == 1 and "%" not in text):
        raise ValueError("expected a number of pods, such as 10, or a share above 0, such as 50% or 100%")
    return {"share": share}


def _spelt(what: str, pattern: str, example: str) -> Scalar:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {what}, such as {example}, got {quote(text)}")
        return text

    return Scalar(what, parse, {"type": "string", "pattern": f"^{pattern}$"})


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
    yield from _exclusive(fields, ("when", "every"), ("count", "share"), ("job", "load"))
    if fields.get("times", 1) > 1 and "every" not in fields:
        yield "times", "needs `every`, the time between occurrences"
    if fields.get("delete") and fields.get("for", 0) is None:
        yield "for", "the node is deleted once `for` is over, so it cannot be forever"
    if fields["kind"] == "latency" and "delay" not in fields:
        yield "", "latency needs a `delay`, such as 200ms"
    if fields.get("delete") and "method" in fields:
        yield "method", "does not go with `delete`"
    yield from (("", f"{fields['kind']} needs `{key}`") for key in _NEEDED.get(fields["kind"], ()) if key not in fields)
    if "confirm" in fields:
        if fields["confirm"].sign == "leader-changed" and fields.get("target") not in _RELAYED:
            yield "confirm", f"leader-changed needs a `target`: {', '.join(_RELAYED)}"
        if fields["confirm"].condition and fields["kind"] == "exec":
            yield "confirm", "a `condition` is read from the objects of `apply`; give a command or a sign"
        if fields.get("target") in _COMPONENTS and _about_nodes(fields):
            yield "target", "is a component, but the fault names nodes or is confirmed by them"
    if fields.get("graceful") and "exit_code" in fields:
        yield "exit_code", "a pod that is deleted is stopped, and does not choose how it exits"
    if fields["kind"] == "answer-loss" and fields.get("verb") in ("get", "list"):
        yield "verb", "answer-loss is for writes; request-fail can fail a read"
    if fields["kind"] in (*ON_REQUESTS, "watch-delay") and fields.get("for") == 0:
        yield "for", "is how long it lies in wait, so it must be above 0s"
    if fields["kind"] in ("request-hold", *ON_WATCHES) and fields.get("for", 0) is None:
        yield "for", "cannot be forever: the target keeps its lease, so no replica could take over"
    if fields.get("pick") == "random" and _means_busiest(fields):
        yield "pick", "contradicts `busiest`"

    kind, target = _KINDS[fields["kind"]], fields.get("target")
    if target not in kind.targets and (target or kind.targets in (_COMPONENTS, _RELAYED)):
        yield "target", f"{fields['kind']} needs one of these targets: {', '.join(kind.targets)}"
    elif target in _COMPONENTS:
        selectors = () if fields["kind"] in ON_REQUESTS else _NODE_SELECTORS
        yield from ((key, f"selects nodes, but the target is {target}") for key in selectors if key in fields)
    elif "replica" in fields:
        yield "replica", f"needs a `target`: {', '.join(_RELAYED)}"


def _about_nodes(fields: Fields) -> bool:
    """Whether an `exec` or an `apply` is aimed at nodes."""
    return (
        fields["confirm"].sign in ("not-ready", "cordoned")
        or fields.get("target") in ("nodes", "busiest")
        or any(key in fields for key in _NODE_SELECTORS)
        or any(word in repr(fields) for word in _NODE_WORDS)
    )


def _means_busiest(fields: Fields) -> bool:
    return fields.get("target") == "busiest" or (fields.get("nodes") == ["busiest"] and fields["kind"] != "pod-kill")


_AMOUNT = Scalar("a number of pods or a share", _amount, {"type": ["number", "string"]})
_JOB = s.name(names.JOB)
_TRIGGER = Record(
    _trigger,
    {
        **{state: Key(_AMOUNT, f"This many pods, or this share of the planned, are {state}.") for state in _STATES},
        "job": Key(_JOB, "Counts only this job's pods."),
        "load": Key(s.reference(names.LOAD), "Counts only this load's pods."),
    },
    _trigger_rules,
)
_CONFIRM = Either(
    scalar=Then(s.word("sign", "not-ready", "cordoned", "leader-changed"), lambda sign, _: Confirm(sign=sign)),
    sequence=Then(s.COMMAND, lambda command, _: Confirm(command=command)),
    mapping=OneKey("key", {"condition": Then(s.TEXT, lambda condition, _: Confirm(condition=condition))}),
)
_ANY_KIND = Record(
    dict,
    {
        "kind": Key(s.word("kind of fault", *get_args(FaultKind)), "What to break.", required=True),
        "at": Key(s.DURATION, "When; with `when`, the time from which the trigger is watched.", "at_s"),
        "when": Key(_TRIGGER, "Waits for an observed state."),
        "for": Key(s.LIFETIME, "How long until it is healed.", "for_s"),
        "every": Key(s.INTERVAL, "Repeats it; without `times`, until the last job has arrived.", "every_s"),
        "times": Key(s.whole(1, limits.FAULTS), "How often it happens."),
        "jitter": Key(s.DURATION, "Delays each occurrence by a seeded random time up to this.", "jitter_s"),
        "target": Key(s.word("target", *_COMPONENTS, "nodes", "busiest"), "A component, or nodes."),
        "replica": Key(s.word("replica", "leader", "follower", "all"), "Which copies of the component."),
        "nodes": Key(s.one_or_more(s.name(names.NODE)), "Nodes by name."),
        "pool": Key(s.reference(names.POOL), "Picks from this pool."),
        "rack": Key(s.name(names.RACK), "Picks from this rack; alone, the whole rack."),
        "count": Key(s.whole(1, limits.JOBS), "How many nodes, pods or requests."),
        "share": Key(s.at_least(s.SHARE, 1e-6, "0.0001%"), "Which share of the nodes or pods, rounded up."),
        "pick": Key(s.word("pick", "random", "busiest"), "How nodes are chosen."),
        "job": Key(_JOB, "pod-kill: only this job's pods. job-stop: the job."),
        "tenant": Key(s.reference(names.TENANT), "quota-change, queue-pause: one with a quota. Else, whose `object`."),
        "quota": Key(s.whole(0, 10**9), "quota-change: its new quota."),
        "load": Key(s.reference(names.LOAD), "pod-kill: only this load's pods."),
        "delete": Key(s.BOOLEAN, "node-loss: deletes the Node instead of bringing it back."),
        "method": Key(s.word("method", "drain", "taint", "kubelet"), "node-loss: how a real node is taken away."),
        "graceful": Key(s.BOOLEAN, "controller-kill, pod-kill: an orderly stop instead of a crash."),
        "mode": Key(s.word("mode", *get_args(PartitionMode)), "partition: how traffic is cut."),
        "delay": Key(s.INTERVAL, "latency: added in each direction.", "delay_s"),
        "period": Key(s.INTERVAL, "node-flap: one cycle of NotReady and Ready.", "period_s"),
        "gpus": Key(s.whole(1, limits.GPUS_PER_POD), "gpu-failure: devices on each node."),
        "check": Key(s.reference(names.ADMISSION_CHECK), "admission-outage: only this admission check."),
        "inject": Key(s.COMMAND, "exec: the command that breaks something."),
        "heal": Key(s.COMMAND, "exec: the command that mends it. It must be safe to repeat."),
        "manifest": Key(
            Either(mapping=ONE_MANIFEST, scalar=ONE_MANIFEST, sequence=MANIFESTS),
            "apply, object-create: objects, or files of them.",
        ),
        "index": Key(s.whole(0, limits.PODS_PER_JOB - 1), "pod-kill: which pod of a gang, from 0."),
        "exit_code": Key(s.whole(0, 255), "pod-kill: how a simulated pod exits; 0 is an early success."),
        "verb": Key(s.word("verb", *get_args(Verb)), "Of the requests; by default any write."),
        "resource": Key(_spelt("a plural in lower case", "[a-z0-9]+", "pods"), "Of the requests or the watch."),
        "subresource": Key(_spelt("a subresource", "[a-z]+", "status"), "Of the requests, or the patch."),
        "name": Key(s.TEXT, "Of the requests' object; * stands for any text."),
        "status": Key(s.whole(400, 599), "request-fail: the HTTP status; by default 500."),
        "object": Key(_spelt("Kind/name", "[A-Z][A-Za-z0-9]*/[^/ ]+", "Job/train-0"), "What to patch or delete."),
        "patch": Key(Patch(), "object-patch: a mapping to merge, or a list of JSON patch steps."),
        "propagation": Key(s.word("propagation", *get_args(Propagation)), "object-delete: what its dependents do."),
        "confirm": Key(_CONFIRM, "exec, apply: a sign, a command that succeeds, or a condition of the objects."),
    },
    _rules,
)


@dataclass(frozen=True)
class WrittenFault:
    """A fault whose defaults are still open, since they depend on the scheduler and the lab."""

    fields: Fields
    where: str

    def resolve(self, lab: LabSettings, scheduler: str) -> Fault:
        fields = dict(self.fields)
        kind = fields["kind"]
        if _means_busiest(fields):
            fields["pick"] = "busiest"
            if fields.get("nodes") == ["busiest"]:
                del fields["nodes"]
        if fields.get("target") not in _COMPONENTS:
            fields["target"] = "admission-checks" if kind == "admission-outage" else None
            if kind in _ACTIONS:
                fields["target"] = "operator"
            elif kind in _CUSTOM and not _about_nodes(self.fields):
                fields["target"] = "custom"
        if fields["target"] == "scheduler":
            fields["target"] = scheduler_named(scheduler).decider.name
        if kind == "controller-kill":
            fields.setdefault("for_s", lab.restart_delay_s)
        fields.setdefault("for_s", 0.0 if fields.get("delete") else _KINDS[kind].lasts_s)
        if kind == "quota-change" and fields["for_s"] is None:
            fields["for_s"] = 0.0
        if kind == "pod-kill" and "share" not in fields:
            fields.setdefault("count", 1)
        return Fault(**fields, until_last_arrival="every_s" in fields and "times" not in fields)


class FaultShape:
    """Which keys a fault takes depends on its kind."""

    def read(self, at: Cursor) -> WrittenFault:
        written = at.value.get("kind")
        kind = written.data.strip().lower() if written and isinstance(written.data, str) else ""
        record = _ANY_KIND
        if kind in _KINDS:
            own = _KINDS[kind].keys
            refusal = f"does not apply to {kind}, which takes {', '.join(own[1:])}"
            refused = {key: refusal for key in record.keys if key not in own}
            record = replace(record, keys={key: record.keys[key] for key in own}, refused=refused)
        return WrittenFault(record.read(at), at.where)

    def schema(self) -> Schema:
        by_kind = [
            {"if": {"properties": {"kind": {"const": name}}}, "then": {"propertyNames": {"enum": list(kind.keys)}}}
            for name, kind in _KINDS.items()
        ]
        return {**_ANY_KIND.schema(), "allOf": by_kind}
