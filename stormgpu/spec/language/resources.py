"""`resources`, of a pool and of a load, and the one of them that is `gpu`."""

import re

from stormgpu.spec import limits, names
from stormgpu.spec.gpus import GpuNames
from stormgpu.spec.problems import quote
from stormgpu.spec.quantities import quantity
from stormgpu.spec.shapes import Key, MapOf, Record, Scalar

_OWN_KEYS = {"cpu": "cpu", "memory": "memory", "nvidia.com/gpu": "gpus", "pods": "max_pods` or `pods"}
_NAME = rf"{names.OBJECT.pattern}/{names.MODEL.pattern}|ephemeral-storage|hugepages-[0-9]+[KMG]i"


def _name(text: str) -> str:
    if text in _OWN_KEYS:
        raise ValueError(f"write it with the key `{_OWN_KEYS[text]}`")
    if not re.fullmatch(_NAME, text) or "kubernetes.io/" in text or len(text.rpartition("/")[2]) > 63:
        raise ValueError(f"expected a resource with its domain, such as nvidia.com/mig-1g.10gb, got {quote(text)}")
    return text


def _amount(text: str) -> int:
    amount = quantity(text)
    if not 1 <= amount <= limits.MEMORY_BYTES or amount != int(amount):
        raise ValueError(f"expected a whole amount of at least 1, such as 7 or 100Gi, got {quote(text)}")
    return int(amount)


RESOURCES = MapOf(
    Scalar("a resource", _name, {"type": "string"}), Scalar("an amount", _amount, {"type": ["integer", "string"]})
)


def _qualified(what: str, example: str) -> Scalar:
    def parse(text: str) -> str:
        if not re.fullmatch(rf"({names.OBJECT.pattern}/){'?' * (what == 'a label')}{names.MODEL.pattern}", text):
            raise ValueError(f"expected {what} such as {example}, got {quote(text)}")
        return text

    return Scalar(what, parse, {"type": "string"})


GPU = Record(
    GpuNames,
    {
        "resource": Key(_qualified("a resource", "amd.com/gpu"), "The resource that `gpus` and quotas count."),
        "model_label": Key(_qualified("a label", "cloud.google.com/gke-accelerator"), "The label that `model` is."),
    },
)
