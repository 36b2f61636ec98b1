"""`resources`, of a pool and of a load."""

import re
from collections.abc import Iterable

from stormgpu.spec import limits, names
from stormgpu.spec.problems import quote
from stormgpu.spec.quantities import quantity
from stormgpu.spec.shapes import MapOf, Scalar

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


def stand_for_gpus(resources: Iterable[str]) -> bool:
    """Whether they are another make of GPU, or parts or shares of one. `gpus` is then 0 unless it is given."""
    return any(re.search(r"\bv?gpu\b|/mig-", name) for name in resources)
