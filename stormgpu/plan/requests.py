"""What a pod that a user wrote asks for, as the scheduler will count it."""

from collections import Counter

from stormgpu.spec.quantities import quantity
from stormgpu.workloads.paths import Json, at, mappings


def _amounts(resources: object) -> dict[str, float]:
    """A limit stands for a request that is not given."""
    sides = [at(resources, side) or {} for side in ("limits", "requests")]
    if not all(isinstance(each, dict) for each in (resources or {}, *sides)):
        raise ValueError("`resources`, `requests` and `limits` must be mappings")
    amounts = {name: quantity(str(amount)) for side in sides for name, amount in side.items()}
    if wrong := [name for name, amount in amounts.items() if not 0 <= amount < 2**63]:
        raise ValueError(f"the amount of {wrong[0]} is below 0, or too large")
    return amounts


def requested(spec: Json) -> dict[str, float]:
    """An init container runs alone, but for the sidecars before it. Those go on beside the others."""
    lasting: Counter[str] = Counter()
    peak: Counter[str] = Counter()
    for container in mappings(spec, "initContainers"):
        with_it = lasting + Counter(_amounts(container.get("resources")))
        peak |= with_it
        lasting = with_it if container.get("restartPolicy") == "Always" else lasting
    for container in mappings(spec, "containers"):
        lasting += Counter(_amounts(container.get("resources")))
    return {**(lasting | peak), **_amounts({"requests": at(spec, "resources.requests")})}
