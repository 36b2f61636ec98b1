"""All that a run would do to a cluster: the objects that it makes, and the permissions that this takes."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from stormgpu.chaos import helpers
from stormgpu.chaos.methods import Impossible, Method, method_for
from stormgpu.errors import InputError
from stormgpu.kube import labels
from stormgpu.kube import resources as r
from stormgpu.kube.access import Need, need
from stormgpu.kube.api import Json
from stormgpu.plan.build import make_plan, on_real_nodes
from stormgpu.rundir.journal import Made, Role
from stormgpu.schedulers import manifests, rights, services
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.fit import Existing, Fit
from stormgpu.schedulers.manifests import Place
from stormgpu.schedulers.registry import adapter_for
from stormgpu.sim import devices, status
from stormgpu.spec.faults import Fault
from stormgpu.spec.profile import Profile
from stormgpu.spec.site import Site
from stormgpu.spec.workload import NodePool
from stormgpu.target import hazards, installation, workers
from stormgpu.target.contact import IDENTIFY_NEEDS
from stormgpu.target.observation import telemetry_needs

_SCC = r.Resource("SecurityContextConstraints", "security.openshift.io/v1", "securitycontextconstraints")


def sketch(profile: Profile, site: Site, run_id: str, *, newest: bool = False) -> Adapter:
    """An adapter that is right about kinds and namespaces, before the cluster has been asked for anything.
    With `newest` it takes the cluster to serve the kinds that a run can do without."""
    if profile.services:
        raise InputError(
            f"{profile.origin('services', 0)}: services run only in the lab, which simulates their pods and metrics",
            "Leave out --context, or pass --set services=null.",
        )
    for index, load in enumerate(profile.load):
        if load.manifest:
            raise InputError(
                f"{profile.origin('load', index)}.template: it runs only in the lab, where nothing starts its images",
                "Run it on the cluster's twin, which `stormgpu init --context` writes.",
            )
    _check_placing(profile, site)
    queued = profile.under_test.traits.has_queue
    existing = {name: Existing(queue=tenant.queue) for name, tenant in profile.tenants.items() if queued}
    fit = Fit(
        simulated=site.simulate_nodes,
        preempts="anyone" if site.allow_preemption else "own",
        existing=existing,
        taint_rules=newest,
    )
    loads = [replace(load, topology="node") if load.topology == "rack" else load for load in profile.load]
    racked = site.simulate_nodes or loads == profile.load
    rough = replace(profile, faults=[], checks=[], load=profile.load if racked else loads)
    if profile.classes and not site.simulate_nodes:
        # The floors are held to the cluster's GPUs once those are known.
        rough = replace(rough, nodes=[NodePool(count=1, gpus=10**12)])
    return adapter_for(make_plan(rough, own_lab=False), run_id, fit)


def _check_placing(profile: Profile, site: Site) -> None:
    for index, load in enumerate(profile.load):
        if load.pod.tolerations is not None and not site.simulate_nodes:
            raise InputError(
                f"{profile.origin('load', index)}.pod.tolerations: on real nodes they are the same for all loads",
                "Move them to the profile's `pod`.",
            )
    for index, pool in enumerate(profile.nodes if site.simulate_nodes else ()):
        for key in pool.labels if isinstance(pool, NodePool) else ():
            if key in labels.POOLS or key.rpartition("/")[0].endswith(("kubernetes.io", "k8s.io")):
                raise InputError(
                    f"{profile.origin('nodes', index)}.labels: the cluster's own controllers may act on {key}",
                    "Leave that label out with --simulate-nodes.",
                )


def methods(profile: Profile, site: Site, static: Iterable[str] = ()) -> list[tuple[Fault, Method]]:
    """Of the faults that are possible at all."""
    found = []
    for fault in (profile if site.simulate_nodes else on_real_nodes(profile)).faults:
        with contextlib.suppress(Impossible):
            found.append((fault, method_for(fault, site, list(static))))
    return found


def _made(resource: r.Resource, namespace: str | None, role: Role) -> Made:
    return Made(resource.kind, resource.api_version, resource.plural, namespace, role)


def _scope(namespace: str | None, adapter: Adapter) -> str | None:
    """The run's own namespaces have new names each time, so no role can name them."""
    return None if not namespace or adapter.owns(namespace, "") else namespace


def made(adapter: Adapter, profile: Profile, places: Sequence[Place], site: Site, *, privileged: bool) -> list[Made]:
    """`places` are those of the profile's manifests."""
    assert adapter.fit
    scopes = {_scope(namespace, adapter) for namespace in adapter.namespaces.values()}
    work = adapter.job_resource, r.PODS, *adapter.offspring, *adapter.companion_kinds
    kinds = [
        _made(each, scope, "work")
        for each in work
        for scope in ([None] if None in scopes else sorted(map(str, scopes)))
    ]
    kinds += [
        _made(each, _scope(body["metadata"].get("namespace"), adapter), "setup") for each, body in adapter.setup()
    ]
    kinds += [_made(place.resource, _scope(place.namespace, adapter), "user") for place in places]
    kinds += [_made(each, None, "setup") for each in adapter.inspection().also_made(profile)]
    if team := site.workers:
        kinds += [_made(each, team.namespace, "work") for each in (r.JOBS, r.PODS)]
    if privileged:
        kinds += [_made(r.PODS, None, "work"), _made(r.NAMESPACES, None, "setup")]
    if adapter.fit.simulated:
        kinds += [_made(r.NODES, None, "setup"), _made(r.LEASES, status.LEASE_NAMESPACE, "setup")]
        kinds += [_made(r.SLICES, None, "setup")] if r.SLICES in adapter.own_kinds else []
    # Those of objects that have no namespace are kept in `default`.
    own, applied = written(profile, adapter)
    eventful = {*adapter.guests.values(), *(["default"] if adapter.fit.simulated else [])}
    eventful |= {_scope(str(body["metadata"].get("namespace", "default")), adapter) or "" for body in own + applied}
    eventful.discard("")
    return list(dict.fromkeys([*kinds, *(_made(r.EVENTS, namespace, "setup") for namespace in sorted(eventful))]))


def needs(
    adapter: Adapter, profile: Profile, kinds: list[Made], faults: list[tuple[Fault, Method]], applied: Sequence[Place]
) -> set[Need]:
    """`applied` are the places of the objects of `apply` faults."""
    wanted = (
        need(r.PRIORITY_CLASSES, "list")
        | hazards.AUTOSCALER_NEEDS
        | IDENTIFY_NEEDS
        | installation.needs(profile)
        | telemetry_needs(profile.telemetry)
    )
    for resource, _ in adapter.watches:
        wanted |= need(resource, "list watch")
    for each in kinds:
        resource = r.Resource(each.kind, each.api_version, each.plural)
        if resource == r.EVENTS and each.role != "user":
            verbs = "list delete"
        elif each.role == "work":
            verbs = "list patch delete" if resource in adapter.offspring else "create list patch delete"
        else:
            verbs = "create get list patch delete"
        wanted |= need(resource, verbs, each.namespace)
        wanted |= need(r.NAMESPACES, "update", part="finalize") if resource == r.NAMESPACES else set()
    wanted |= need(r.DEVICE_CLASSES, "list") if adapter.extended else set()
    wanted |= _of_tenants(adapter) | adapter.inspection().needs()
    if adapter.fit and adapter.fit.simulated:
        wanted |= need(r.NODES, "patch", part="status") | need(r.PODS, "patch", part="status") | need(r.PODS, "delete")
        wanted |= need(r.CLAIMS, "get") if r.CLAIMS in adapter.own_kinds else set()
    for place in applied:
        wanted |= need(place.resource, "create get delete", _scope(place.namespace, adapter))
    for fault, method in faults:
        wanted |= method.injection.permissions([each.namespace for each in kinds if each.kind == "Pod"])
        wanted |= hazards.WEBHOOK_NEEDS if endangers_webhooks(fault) else set()
    return wanted


def _of_tenants(adapter: Adapter) -> set[Need]:
    wanted = set[Need]()
    for tenant in adapter.plan.tenants.values():
        if tenant.own_identity:
            wanted |= need(r.SERVICE_ACCOUNTS, "create", part="token", name=rights.ACCOUNT)
        if tenant.namespace:
            wanted |= need(r.NAMESPACES, "get", name=tenant.namespace)
    return wanted


def endangers_webhooks(fault: Fault) -> bool:
    return fault.takes_whole_nodes or fault.target not in (None, "custom", "admission-checks", "operator")


def for_openshift(faults: list[tuple[Fault, Method]]) -> set[Need]:
    return need(_SCC, "use", name="privileged") if any(method.privileged for _, method in faults) else set()


def written(profile: Profile, adapter: Adapter) -> tuple[list[Json], list[Json]]:
    """The profile's manifests, and those of its `apply` faults."""
    words = {"prefix": adapter.prefix}
    applied = [body for fault in profile.faults for body in fault.manifest]
    own, others = (
        [manifests.labelled(each, adapter.run_id, words) for each in bodies] for bodies in (profile.manifests, applied)
    )
    return own, others


def objects(adapter: Adapter, site: Site | None, static: Iterable[str] = ()) -> Iterator[Json]:
    """For --dry-run. A helper pod is shown with an example of what is known only when its fault is due."""
    plan, run_id = adapter.plan, adapter.run_id
    before = [adapter.device_class()] if adapter.extended and not site else []
    for node in plan.nodes_ever if not site or site.simulate_nodes else ():
        dra = adapter.sliced(node)
        before.append((r.NODES, status.node(node, run_id, None if dra else node.gpus, tainted=bool(site))))
        before += [(r.SLICES, body) for body in devices.slices(node, run_id, 1, (), ())] if dra else []
    own, applied = written(plan.profile, adapter)
    yield from (resource.typed(body) for resource, body in [*before, *adapter.setup()])
    yield from own
    if site and site.workers:
        yield workers.job(site.workers, adapter)
    for service in plan.profile.services:
        yield from (resource.typed(body) for resource, body in services.objects(adapter, service))
    for job in plan.jobs():
        yield from (body for _, body in adapter.companions(job))
        resource, body = adapter.manifest(job)
        yield resource.typed(body)
    yield from applied
    injections = ((inject, method_for(inject.fault, site, list(static)).injection) for inject in plan.faults)
    privileged = [
        (inject, own.example(inject.fault)) for inject, own in injections if issubclass(own, helpers.ByHelpers)
    ]
    if privileged:
        yield r.NAMESPACES.typed(helpers.namespace(run_id))
    for inject, command in privileged:
        for index, name in enumerate(inject.nodes[: inject.count] or ["NODE-OF-THE-LEADER"]):
            yield r.PODS.typed(helpers.pod(run_id, f"{inject.id}-{index}", name, plan.profile.fault_image, command))
