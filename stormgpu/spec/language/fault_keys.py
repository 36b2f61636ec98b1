"""The keys that several kinds of fault take."""

import re
from typing import get_args

from stormgpu.spec import limits, names
from stormgpu.spec import scalars as s
from stormgpu.spec.faults import Confirm, Verb
from stormgpu.spec.language.manifests import BODIES
from stormgpu.spec.problems import quote
from stormgpu.spec.schedulers import programs
from stormgpu.spec.shapes import Either, Key, OneKey, Scalar, Then

# Values of `target`.
CONTROLLERS = ("scheduler", *programs())
COMPONENTS = (*CONTROLLERS, "apiserver", "etcd")
OF_NODES = ("nodes", "busiest")

NODE_SELECTORS = ("nodes", "pool", "rack", "count", "share", "pick")


def _spelt(what: str, pattern: str, example: str) -> Scalar:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"expected {what}, such as {example}, got {quote(text)}")
        return text

    return Scalar(what, parse, {"type": "string", "pattern": f"^{pattern}$"})


_CONFIRM = Either(
    scalar=Then(s.word("sign", "not-ready", "cordoned", "leader-changed"), lambda sign, _: Confirm(sign=sign)),
    sequence=Then(s.COMMAND, lambda command, _: Confirm(command=command)),
    mapping=OneKey("key", {"condition": Then(s.TEXT, lambda condition, _: Confirm(condition=condition))}),
)
_COMMON = {
    "for": Key(s.LIFETIME, "How long until it is healed.", "for_s"),
    "target": Key(s.word("target", *COMPONENTS, *OF_NODES), "A component, or nodes."),
    "replica": Key(s.word("replica", "leader", "follower", "all"), "Which copies of the component."),
    "nodes": Key(s.one_or_more(s.name(names.NODE)), "Nodes by name."),
    "pool": Key(s.reference(names.POOL), "Picks from this pool. node-add: the one that grows."),
    "rack": Key(s.name(names.RACK), "Picks from this rack; alone, the whole rack."),
    "count": Key(s.whole(1, limits.JOBS), "How many nodes, pods or requests."),
    "share": Key(s.at_least(s.SHARE, 1e-6, "0.0001%"), "Which share of the nodes or pods, rounded up."),
    "pick": Key(s.word("pick", "random", "busiest"), "How nodes are chosen."),
    "job": Key(s.name(names.JOB), "pod-kill: only this job's pods. job-stop: the job."),
    "tenant": Key(s.reference(names.TENANT), "quota-change, queue-pause: one with a quota. Else, whose `object`."),
    "graceful": Key(s.BOOLEAN, "controller-kill, pod-kill: an orderly stop instead of a crash."),
    "manifest": Key(BODIES, "apply, object-create: objects, or files of them."),
    "verb": Key(s.word("verb", *get_args(Verb)), "Of the requests; by default any write."),
    "resource": Key(_spelt("a plural in lower case", "[a-z0-9]+", "pods"), "Of the requests or the watch."),
    "subresource": Key(_spelt("a subresource", "[a-z]+", "status"), "Of the requests, or the patch."),
    "name": Key(s.TEXT, "Of the requests' object; * stands for any text."),
    "object": Key(_spelt("Kind/name", "[A-Z][A-Za-z0-9]*/[^/ ]+", "Job/train-0"), "What to patch or delete."),
    "confirm": Key(_CONFIRM, "exec, apply: a sign, a command that succeeds, or a condition of the objects."),
}


def common(*keys: str) -> dict[str, Key]:
    return {key: _COMMON[key] for key in keys}


ON_NODES = common("for", "target", *NODE_SELECTORS)
ON_COMPONENTS = common("for", "target", "replica")
