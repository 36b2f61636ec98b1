"""A site's own queues in the lab: copying them, and the mistakes that would leave their jobs waiting for ever."""

from collections import Counter

import trio

from stormgpu.errors import InputError
from stormgpu.kube.api import Api, Json
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.kueue.resources import CLUSTER_QUEUES, FLAVORS, LOCAL_QUEUES
from stormgpu.schedulers.manifests import Applied
from stormgpu.schedulers.twins import Copied
from stormgpu.sim.status import node_labels
from stormgpu.spec.gpus import stand_for_gpus
from stormgpu.workloads.paths import at

# Kueue hears of a queue and of what it names in any order.
_SETTLING_S = 5
_MISSING = "FlavorNotFound", "ClusterQueueDoesNotExist"


def copied(bodies: list[Json]) -> Copied:
    """A tenant for each LocalQueue that takes GPU jobs."""

    def open_to_jobs(queue: Json) -> bool:
        return at(queue, "spec.stopPolicy") in (None, "None")

    notes, with_gpus = [], set()
    for queue in (each for each in bodies if each["kind"] == CLUSTER_QUEUES.kind):
        name, spec = queue["metadata"]["name"], queue.get("spec", {})
        if spec.pop("admissionChecksStrategy", None):
            notes.append(f"ClusterQueue {name} loses its admission checks, since the lab has none of their controllers")
        if open_to_jobs(queue) and any(
            stand_for_gpus(each["coveredResources"]) for each in spec.get("resourceGroups", ())
        ):
            with_gpus.add(name)
    local = [each for each in bodies if each["kind"] == LOCAL_QUEUES.kind]
    idle = [each for each in local if not (open_to_jobs(each) and at(each, "spec.clusterQueue") in with_gpus)]
    places = [(each["metadata"]["namespace"], each["metadata"]["name"]) for each in local if each not in idle]
    counts = Counter(namespace for namespace, _ in places)
    tenants = {
        namespace if counts[namespace] == 1 else f"{namespace}-{name}": {"namespace": namespace, "queue": name}
        for namespace, name in places
    }
    return Copied([each for each in bodies if each not in idle], tenants, notes)


def _condition(status: Json) -> Json:
    return next((each for each in status.get("conditions", ()) if each["type"] == "Active"), {})


def active(status: Json) -> bool:
    return _condition(status).get("status") == "True"


async def await_queue(adapter: Adapter, api: Api, applied: Applied) -> None:
    """One that no tenant uses may be stopped, or wait for a controller that the lab does not have."""
    place, tenants = applied.place, adapter.plan.survey.job_sizes
    if place.resource == CLUSTER_QUEUES:
        used = any(adapter.existing(name).queue == place.name for name in tenants)
    elif place.resource == LOCAL_QUEUES:
        local = place.namespace, place.name
        used = any((adapter.guests.get(name), adapter.plan.tenants[name].queue) == local for name in tenants)
    else:
        return
    await adapter.await_status(api, place.path, _condition)
    give_up = trio.current_time() + _SETTLING_S
    while not active(status := (queue := await api.get(place.path))["status"]):
        if not used and _condition(status).get("reason") not in _MISSING:
            return
        if trio.current_time() > give_up:
            raise InputError(f"{applied.where} is inactive: {_condition(status).get('message')}")
        await trio.sleep(0.1)
    # A recorded flavor may have had no nodes then either.
    if used and place.resource == CLUSTER_QUEUES and not any(load.recorded for load in adapter.profile.load):
        await _check_flavors(adapter, api, queue)


async def _check_flavors(adapter: Adapter, api: Api, queue: Json) -> None:
    """Kueue would admit jobs to a flavor that has no nodes."""
    nodes = [node_labels(node, adapter.run_id) for node in adapter.plan.nodes_ever]
    for flavor in (each for group in queue["spec"].get("resourceGroups", ()) for each in group["flavors"]):
        found = await api.get(FLAVORS.path(None, flavor["name"]))
        wanted = found.get("spec", {}).get("nodeLabels", {})
        if not any(wanted.items() <= node.items() for node in nodes):
            profile, identity = adapter.profile, (FLAVORS.kind, flavor["name"])
            written = [(body["kind"], body["metadata"]["name"]) for body in profile.manifests]
            where = profile.origin("manifests", written.index(identity)) if identity in written else profile.name
            labels = ", ".join(f"{key}: {value}" for key, value in wanted.items())
            raise InputError(
                f"{where}: ResourceFlavor {flavor['name']}, which ClusterQueue {queue['metadata']['name']} uses, "
                "matches no node",
                f"Give a pool of `nodes` the `labels` {{{labels}}}.",
            )
