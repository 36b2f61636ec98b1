"""The installed packages that each describe a scheduler. Listing them imports none."""

import functools
from importlib.metadata import EntryPoint, entry_points


@functools.cache
def scheduler_plugins() -> dict[str, EntryPoint]:
    """By name, with Kubernetes' own first."""
    found = entry_points(group="stormgpu.schedulers")
    return {each.name: each for each in sorted(found, key=lambda e: (e.name != "kube", e.name != "dra", e.name))}
