"""Which of a cluster's objects go into its twin, and which tenants they stand for."""

from typing import NamedTuple

from stormgpu.kube.api import Json
from stormgpu.kube.resources import QUOTAS, Resource
from stormgpu.spec.gpus import stand_for_gpus
from stormgpu.workloads.paths import at


class Copied(NamedTuple):
    """A cluster's policy, as a lab can run it."""

    bodies: list[Json]
    # One for each place to which GPU jobs are submitted, with the keys that name it.
    tenants: dict[str, dict[str, str]]
    notes: list[str]


def leaves(bodies: list[Json], queues: Resource, parent: str) -> dict[str, dict[str, str]]:
    """A tenant for each queue that is not in any other's `parent`."""
    own = [each for each in bodies if each["kind"] == queues.kind]
    parents = {at(each, f"spec.{parent}") for each in own}
    return {name: {"queue": name} for each in own if (name := each["metadata"]["name"]) not in parents}


def with_gpu_quotas(bodies: list[Json]) -> dict[str, dict[str, str]]:
    """A tenant for each namespace that has a ResourceQuota on GPUs."""
    quotas = (each for each in bodies if each["kind"] == QUOTAS.kind)
    spaces = [each["metadata"]["namespace"] for each in quotas if stand_for_gpus(at(each, "spec.hard") or ())]
    return {name: {"namespace": name} for name in spaces}
