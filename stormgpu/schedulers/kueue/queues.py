"""A profile's tenants, cohorts, models and priorities as Kueue's objects."""

from collections import Counter
from collections.abc import Iterator, Mapping

from stormgpu.kube import labels
from stormgpu.kube.api import Json
from stormgpu.schedulers.adapter import Adapter, Object
from stormgpu.schedulers.features import priority_value
from stormgpu.schedulers.kueue.replay import split
from stormgpu.schedulers.kueue.resources import (
    ADMISSION_CHECKS,
    CLUSTER_QUEUES,
    COHORTS,
    FLAVORS,
    LOCAL_QUEUES,
    TOPOLOGIES,
    WORKLOAD_PRIORITIES,
)
from stormgpu.schedulers.kueue.settings import KueueSettings
from stormgpu.schedulers.pods import LEVELS
from stormgpu.spec.policies import Cohort, Tenant

CHECK_CONTROLLER = "stormgpu.io/admission-check"
# A ClusterQueue must cover whatever its jobs request, and only GPUs are rationed.
_AMPLE = [{"name": "cpu", "nominalQuota": "1G"}, {"name": "memory", "nominalQuota": "8Pi"}]


class Queues:
    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._plan, self._profile = plan, profile = adapter.plan, adapter.profile
        # Those that name no existing queue.
        self._tenants = {name: each for name, each in plan.tenants.items() if not adapter.existing(name).queue}
        shapes = plan.survey.shapes
        self._settings = profile.settings(KueueSettings)
        fair, aware = self._settings.fair_sharing, self._settings.topology_aware
        self.fair_sharing = "weight" in adapter.uses if fair is None else fair
        # Only with it does Kueue see what other pods hold.
        placing = "bypass" in adapter.uses or any(shape.topology in LEVELS for shape in shapes)
        self.topology_aware = placing if aware is None else aware
        self._racked = self.topology_aware and any(shape.topology == "rack" for shape in shapes)
        # Quotas are by flavor, so models get flavors of their own only if some job cares.
        by_model = any(shape.models for shape in shapes)
        capacity: Counter[str | None] = Counter()
        # By other resource that jobs ask for, the flavors whose nodes have some.
        self._others: dict[str, set[str | None]] = {name: set() for name in plan.survey.resource_seconds}
        for node in plan.nodes_ever:
            model, offered = node.model if by_model else None, self._others.keys() & dict(node.resources)
            if (node.gpus or offered) and (node.rack or not self._racked):
                capacity[model] += node.gpus
                for name in offered:
                    self._others[name].add(model)
        self._capacity: dict[str | None, int] = dict(capacity) or {None: 0}

    def local(self, tenant: str) -> str:
        """The LocalQueue to which the tenant submits."""
        if tenant not in self._adapter.guests:
            return "jobs"
        return self._plan.tenants[tenant].queue or self._adapter.named(tenant)

    def plain_class(self, tenant: str) -> tuple[str, int]:
        """For jobs that name no priority, to which Kueue would give a class called `default` if the cluster has one."""
        adapter = self._adapter
        if (theirs := adapter.existing(tenant).priority) is not None:
            return f"{adapter.prefix}.{tenant}", theirs
        return adapter.prefix, adapter.priorities.get(None, 0)

    def unsupported(self) -> Iterator[str]:
        if not (tenants := self._tenants):
            return
        if "gangs" in self._adapter.uses and not (self.topology_aware or self._settings.evicts_unready_s):
            yield "kueue admits a gang whole, but without kueue.wait_for_pods_ready its pods are placed one by one"
        if "weight" in self._adapter.uses and not self.fair_sharing:
            yield "kueue cannot express weights with fair_sharing off: they are ignored"
        if "preemption across tenants" in self._adapter.uses:
            owed = sum(tenant.quota or 0 for tenant in tenants.values())
            if self.fair_sharing:
                yield "kueue cannot express priorities across tenants with fair sharing: shares decide who is evicted"
            elif owed >= sum(self._capacity.values()):
                yield "kueue cannot express priorities across tenants here: no job is evicted from its own quota"
        if len(self._capacity) > 1 and any(tenant.quota is not None for tenant in tenants.values()):
            yield "kueue cannot express one quota over several GPU models: it is split in proportion to their GPUs"
        if len(self._capacity) > 1 and any(tenant.max_pods for tenant in tenants.values()):
            yield "kueue cannot express one concurrency over several GPU models: it holds for each"
        if self._racked and not all(node.rack for node in self._plan.nodes_ever):
            yield "kueue cannot use nodes outside any rack once a load has `topology: rack`"
        for name, tenant in tenants.items():
            if patient := self._patient(name) if self._preempts(name) else None:
                yield f"kueue cannot express `preempts: false` for {patient} alone: its jobs of {name} do preempt"
            if tenant.quota is None and (tenant.cohort or not any(self._unclaimed(self._plan.tenants))):
                yield f"kueue cannot express no limit: {name} gets only what its cohort has to lend"

    def objects(self) -> Iterator[Object]:
        adapter = self._adapter
        for name in self._plan.priorities:
            metadata = adapter.metadata(adapter.named(name))
            yield WORKLOAD_PRIORITIES, {"metadata": metadata, "value": adapter.priorities[name]}
        plain = (name for name in self._plan.tenants if adapter.fit and not adapter.existing(name).for_workloads)
        for name, value in dict(map(self.plain_class, plain)).items():
            yield WORKLOAD_PRIORITIES, {"metadata": adapter.metadata(name), "value": value}
        if self._tenants:
            yield from self._quotas()
        for name, namespace in adapter.namespaces.items():
            if name in self._tenants or name not in adapter.guests:
                spec = {"clusterQueue": adapter.account(name)}
                yield LOCAL_QUEUES, {"metadata": adapter.metadata(self.local(name), namespace), "spec": spec}

    def _quotas(self) -> Iterator[Object]:
        adapter = self._adapter
        metadata, named = adapter.metadata, adapter.named
        real = adapter.fit and not adapter.fit.simulated
        if self.topology_aware:
            levels = [{"nodeLabel": label} for level, label in LEVELS.items() if self._racked or level != "rack"]
            yield TOPOLOGIES, {"metadata": metadata(adapter.prefix), "spec": {"levels": levels}}
        for model in self._capacity:
            spec: Json = {"nodeLabels": {self._profile.gpu.model_label: model}} if model else {}
            if self.topology_aware:
                nodes = {"kubernetes.io/os": "linux"} if real else {labels.RUN: adapter.run_id}
                spec = {"nodeLabels": nodes, **spec, "topologyName": adapter.prefix}
            yield FLAVORS, {"metadata": metadata(self._flavor(model)), "spec": spec}
        for name in self._profile.admission_checks:
            yield ADMISSION_CHECKS, {"metadata": metadata(named(name)), "spec": {"controllerName": CHECK_CONTROLLER}}
        yield COHORTS, {"metadata": metadata(adapter.prefix), "spec": self.spare(self._plan.tenants)}
        for name, cohort in self._profile.cohorts.items():
            parent = {"parentName": named(cohort.parent)} if cohort.parent else {}
            yield COHORTS, {"metadata": metadata(named(name)), "spec": {**parent, **self._share(cohort, [])}}
        for name, tenant in self._tenants.items():
            queue = named(name)
            tags = {labels.TENANT: name}
            yield CLUSTER_QUEUES, {"metadata": metadata(queue, None, tags), "spec": self._cluster_queue(name, tenant)}

    def _flavor(self, model: str | None) -> str:
        """Models can differ in ways that names cannot, hence the number."""
        tidy = "".join(each if each.isalnum() else "-" for each in (model or "gpu").lower())[:40].strip("-")
        return self._adapter.named(f"{tidy}-{list(self._capacity).index(model)}" if model else tidy)

    def _split(self, gpus: int) -> list[int]:
        return split(gpus, list(self._capacity.values()))

    def spare(self, tenants: Mapping[str, Tenant]) -> Json:
        """The spec of the common cohort."""
        spare = [{"name": self._adapter.gpu, "nominalQuota": gpus} for gpus in self._unclaimed(tenants)]
        return {"resourceGroups": self._groups(spare, [])}

    def _unclaimed(self, tenants: Mapping[str, Tenant]) -> list[int]:
        """By flavor, the GPUs that are in nobody's quota. They go to the tenants that name no cohort."""
        owners: list[Tenant | Cohort] = [*tenants.values(), *self._profile.cohorts.values()]
        quotas = [self._split(owner.quota or 0) for owner in owners]
        return [
            max(0, gpus - sum(each[index] for each in quotas)) for index, gpus in enumerate(self._capacity.values())
        ]

    def _groups(self, gpus: list[Json], others: list[Json]) -> list[Json]:
        """Who has `others` also has plenty of the loads' other resources, in each flavor that offers them."""
        flavors: list[Json] = []
        for model, own in zip(self._capacity, gpus, strict=True):
            offered = ({"name": name, "nominalQuota": "8Pi" if model in at else 0} for name, at in self._others.items())
            flavors.append({"name": self._flavor(model), "resources": [own, *others, *(offered if others else ())]})
        return [{"coveredResources": [each["name"] for each in flavors[0]["resources"]], "flavors": flavors}]

    def share(self, tenant: Tenant) -> Json:
        pods = {"name": "pods", "nominalQuota": tenant.max_pods, "borrowingLimit": 0, "lendingLimit": 0}
        return self._share(tenant, [*_AMPLE, pods] if tenant.max_pods else _AMPLE)

    def _share(self, owner: Tenant | Cohort, others: list[Json]) -> Json:
        gpus: list[Json] = [{"name": self._adapter.gpu, "nominalQuota": part} for part in self._split(owner.quota or 0)]
        for key, limit in (("borrowingLimit", owner.borrow), ("lendingLimit", owner.lend)):
            if limit is not None and owner.quota is not None:
                for each, part in zip(gpus, self._split(limit), strict=True):
                    capped = key == "lendingLimit" and isinstance(owner, Tenant)
                    each[key] = min(part, each["nominalQuota"]) if capped else part
        weight = {"fairSharing": {"weight": owner.weight}} if owner.weight else {}
        return {"resourceGroups": self._groups(gpus, others), **weight}

    def _ranks(self, tenant: str | None = None) -> set[str | None]:
        return {shape.priority for shape in self._plan.survey.shapes if tenant in (None, shape.tenant)}

    def _preempts(self, tenant: str) -> bool:
        return any(not name or self._plan.priorities[name].preempts for name in self._ranks(tenant))

    def _patient(self, tenant: str) -> str | None:
        """A priority of the tenant that is not to preempt, and has jobs below it within reach."""
        own = self._plan.tenants[tenant]
        reach = self._ranks(None if own.quota is None or own.borrow != 0 else tenant)
        lowest = min((priority_value(self._plan, name) for name in reach), default=0)
        ranks = ((name, self._plan.priorities[name]) for name in sorted(filter(None, self._ranks(tenant))))
        return next((name for name, rank in ranks if not rank.preempts and rank.value > lowest), None)

    def _cluster_queue(self, name: str, tenant: Tenant) -> Json:
        settings, named = self._settings, self._adapter.named
        by_priority = self._preempts(name)
        while_borrowing = by_priority and settings.reclaim != "Never" and not self.fair_sharing
        spec = {
            "cohortName": named(tenant.cohort) if tenant.cohort else self._adapter.prefix,
            "namespaceSelector": {"matchLabels": {labels.NAMESPACE: self._adapter.namespaces[name]}},
            "queueingStrategy": "StrictFIFO" if tenant.order == "strict" else "BestEffortFIFO",
            "preemption": {
                "withinClusterQueue": settings.within_queue if by_priority else "Never",
                "reclaimWithinCohort": settings.reclaim,
                "borrowWithinCohort": {"policy": settings.while_borrowing if while_borrowing else "Never"},
            },
            **self.share(tenant),
        }
        if checks := [{"name": named(check)} for check in self._profile.admission_checks]:
            spec["admissionChecksStrategy"] = {"admissionChecks": checks}
        return spec
