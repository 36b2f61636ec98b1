"""`pod` and `abort_when`."""

from typing import Any

from stormgpu.spec import limits, names, units
from stormgpu.spec import scalars as s
from stormgpu.spec.language.raw import Config
from stormgpu.spec.shapes import Cursor, Key, ListOf, Record, Scalar, Then
from stormgpu.spec.site import AbortWhen, PodSettings

# They would take a pod out of the run's confinement, or out of its books.
_OURS = ("nodeName", "priority", "priorityClassName", "preemptionPolicy", "restartPolicy")


def _patch(patch: dict[str, Any], _: Cursor) -> dict[str, Any]:
    if patch.keys() - {"metadata", "spec"} or not all(isinstance(part, dict) for part in patch.values()):
        raise ValueError("expected part of a pod template: `metadata` and `spec`, each a mapping")
    spec, metadata = patch.get("spec", {}), patch.get("metadata", {})
    if taken := [key for key in _OURS if key in spec]:
        raise ValueError(f"stormgpu sets spec.{taken[0]}; remove it")
    if "tolerations" in spec:
        raise ValueError("stormgpu sets spec.tolerations; use `pod.tolerations`")
    if metadata.keys() - {"labels", "annotations"} or not all(isinstance(part, dict) for part in metadata.values()):
        raise ValueError("`metadata` takes `labels` and `annotations`, each a mapping")
    containers = spec.get("containers", [])
    if not isinstance(containers, list) or not all(isinstance(c, dict) and "name" in c for c in containers):
        raise ValueError("spec.containers is a list in which each has a `name`; the job's own is called `work`")
    affinity = spec.get("affinity", {})
    if not isinstance(affinity, dict) or "nodeAffinity" in affinity:
        raise ValueError("stormgpu sets the node affinity; use spec.nodeSelector, or --node-selector")
    return patch


_TOLERATION = Record(
    dict,
    {
        "key": Key(s.TEXT, "The taint's key; without it, any."),
        "operator": Key(s.word("operator", "Equal", "Exists"), "Whether the value must match."),
        "value": Key(s.TEXT, "The taint's value."),
        "effect": Key(s.word("effect", "NoSchedule", "PreferNoSchedule", "NoExecute"), "Without it, any."),
        "tolerationSeconds": Key(s.whole(0, limits.SECONDS), "How long a pod stays after a NoExecute taint."),
    },
)
POD = Record(
    PodSettings,
    {
        "image": Key(s.TEXT, "The container's image."),
        "command": Key(s.COMMAND, "Its command. STORMGPU_RUNTIME_SECONDS in its environment is the planned time."),
        "tolerations": Key(ListOf(_TOLERATION, may_be_empty=True), "By default, the taint nvidia.com/gpu."),
        "runtime_class": Key(s.name(names.OBJECT), "The pods' RuntimeClass."),
        "patch": Key(Then(Config(()), _patch), "Merged into the pod template; containers are matched by name."),
    },
)


def _or_never(shape: Scalar) -> Scalar:
    def parse(text: str) -> Any:
        return None if text.lower() == "never" else shape.parse(text)

    return Scalar(f"{shape.wanted}, or never", parse, {"anyOf": [shape.json, {"const": "never"}]})


ABORT_WHEN = Record(
    AbortWhen,
    {
        "others_waiting": Key(_or_never(s.DURATION), "Someone else's work has waited this long.", "others_waiting_s"),
        "nodes_added": Key(_or_never(s.whole(1, limits.NODES)), "The cluster has grown by this many nodes."),
        "capture_lost": Key(_or_never(s.DURATION), "A watch has been down this long.", "capture_lost_s"),
        "invariant_broken": Key(
            Scalar("true or false", lambda text: text.lower() != "never" and units.boolean(text), s.BOOLEAN.json),
            "A safety invariant is certainly broken.",
        ),
    },
)
