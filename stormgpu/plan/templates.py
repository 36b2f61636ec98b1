"""A load's `template`: what its jobs ask for, where they go, and what the lab must change in them."""

import copy
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from stormgpu.kube import labels
from stormgpu.plan.operations import PodSet
from stormgpu.plan.requests import requested
from stormgpu.spec import limits, names
from stormgpu.spec.gpus import MEMORY_MIB
from stormgpu.spec.policies import Tenant
from stormgpu.spec.problems import Problems, unknown
from stormgpu.spec.profile import Profile
from stormgpu.spec.quantities import quantity
from stormgpu.spec.schedulers import Scheduler, kind_of, schedulers
from stormgpu.spec.workload import Load
from stormgpu.workloads.job import JOB
from stormgpu.workloads.kind import Declared, JobKind
from stormgpu.workloads.paths import Json, at, count, made, mappings, taken

# What the server and its controllers had added to an exported job and its pods.
_ADDED = re.compile(r"(batch\.kubernetes\.io/)?(controller-uid|job-name)|kubectl\.kubernetes\.io/.*|stormgpu\.io/.*")


class JobTemplate(NamedTuple):
    kind: JobKind
    body: Json
    where: str
    pod_sets: tuple[PodSet, ...]
    # Set if its pods do not all work together.
    min_pods: int | None
    # The pods that are made first.
    first_pods: int
    # The priority class that it names and keeps.
    priority_class: str | None = None

    @property
    def pods(self) -> int:
        return sum(each.pods for each in self.pod_sets)

    def sizes(self) -> dict[str, Any]:
        """As fields of Submit."""
        largest = max(
            self.pod_sets,
            key=lambda each: (each.gpus, each.gpu_share or 0, each.resources, each.cpu_milli, each.memory_bytes),
        )
        specs = (each.template["spec"] for each in self.kind.declared(self.body))
        return {
            "kind": self.kind.resource.kind,
            "pods": self.pods,
            "min_pods": self.min_pods,
            "gpus": sum(each.pods * each.gpus for each in self.pod_sets),
            "cpu_milli": largest.cpu_milli,
            "memory_bytes": largest.memory_bytes,
            "resources": largest.resources,
            "gpu_share": largest.gpu_share,
            "pod_sets": self.pod_sets,
            "staged": self.first_pods < self.pods,
            "retries": self.kind.retries(self.body),
            "successes_needed": self.kind.successes_needed(self.body),
            "grace_s": max(count(spec, "terminationGracePeriodSeconds", 30) for spec in specs),
        }


def marks_of(kind: JobKind, body: Json) -> list[dict[str, Any]]:
    """The labels and the annotations of a job and of its pods."""
    owners = [body, *(each.template for each in kind.declared(body))]
    return [made(owner, f"metadata.{part}") for owner in owners for part in ("labels", "annotations")]


def template_key(load: Load, recorded_kind: int | None) -> str:
    return load.name if recorded_kind is None else f"{load.name}/{recorded_kind}"


def with_templates(profile: Profile, problems: Problems, notes: list[str]) -> tuple[Profile, dict[str, JobTemplate]]:
    """By `template_key`. A load that names no tenant or priority gets those that its template names."""
    templates, loads, tenants = {}, list(profile.load), dict(profile.tenants)
    for index, load in enumerate(loads):
        if written := load.manifest:
            try:
                reading = _Reading(profile, load, written)
                loads[index] = load = replace(load, tenant=reading.tenant(tenants), priority=reading.priority())
                templates[load.name] = reading.template(load, tenants.get(load.tenant or "", Tenant()))
                notes += [f"load {load.name}: {each}" for each in dict.fromkeys(reading.notes)]
            except ValueError as error:
                problems.add(f"{load.template}: {written['kind']} {written['metadata']['name']}", str(error))
        for nth, body in enumerate(load.recorded_kinds):
            templates[template_key(load, nth)] = _Reading(profile, load, body).template(load, Tenant())
    return replace(profile, load=loads, tenants=tenants), templates


class _Reading:
    def __init__(self, profile: Profile, load: Load, written: Json) -> None:
        self._profile, self._load, self._scheduler = profile, load, profile.under_test
        self._body = body = {key: copy.deepcopy(value) for key, value in written.items() if key != "status"}
        kind = kind_of(body)
        assert kind
        self._kind = kind
        if owner := next(
            (each for each in schedulers() if each.job is kind is not JOB and each != self._scheduler), None
        ):
            raise ValueError(f"only {owner.title} runs this kind; write `scheduler: {owner.name}`")
        if body["apiVersion"] != kind.resource.api_version:
            raise ValueError(f"the lab serves this kind as {kind.resource.api_version}; write that as its apiVersion")
        self.notes = list(kind.settle(body, profile.manifests))
        self._declared = kind.declared(body)
        self._specs = [made(each.template, "spec") for each in self._declared]
        if not self._specs or not all(mappings(spec, "containers") for spec in self._specs):
            raise ValueError("it declares no pods, or pods with no `containers`; check its indentation")
        self._queue = kind.queue(body) or self._marked(self._scheduler.marks.queue)
        classes = (at(each, "priorityClassName") for each in (body["spec"], *self._specs))
        self._class = self._marked(self._scheduler.marks.priority) or next(map(str, filter(None, classes)), None)

    def _marked(self, keys: Sequence[str | None]) -> str | None:
        return next(
            (str(marks[key]) for marks in marks_of(self._kind, self._body) for key in keys if key in marks), None
        )

    def priority(self) -> str | None:
        return self._load.priority or (self._class if self._class in self._profile.priorities else None)

    def tenant(self, tenants: dict[str, Tenant]) -> str | None:
        """Adds it to `tenants`, if none of them is in that namespace and queue."""
        namespace, manifests = self._body["metadata"].get("namespace"), self._profile.manifests
        claims = any(spec.get("resourceClaims") for spec in self._specs)
        if self._load.tenant or self._load.trace or not (manifests and (namespace or self._queue or claims)):
            return self._load.tenant
        homes = {each["metadata"].get("namespace") for each in manifests if each["metadata"]["name"] == self._queue} - {
            None
        }
        namespace = namespace or (homes.pop() if len(homes) == 1 else "default")
        for name, tenant in tenants.items():
            if (tenant.namespace, tenant.queue) == (namespace, self._queue):
                return name
        tidy = (
            re.sub("[^a-z0-9]+", "-", each)[: names.TENANT.max_length].strip("-")
            for each in (self._queue or "", namespace)
        )
        free = (
            each
            for each in (*tidy, self._load.name)
            if each and each not in (*tenants, *self._profile.classes, "default")
        )
        if not (name := next(free, "")):
            raise ValueError("give its load a `tenant`")
        tenants[name] = Tenant(namespace=namespace, queue=self._queue)
        self.notes.append(
            f"its tenant is {name}, in the namespace {namespace}" + f" and the queue {self._queue}" * bool(self._queue)
        )
        return name

    def template(self, load: Load, tenant: Tenant) -> JobTemplate:
        kind, body = self._kind, self._body
        sets = tuple(_pod_set(each, self._profile) for each in self._declared)
        pods, late = sum(each.pods for each in sets), kind.late(body)
        least = self._min_pods()
        template = JobTemplate(
            kind,
            body,
            f"{load.template or load.trace}: {body['kind']} {body['metadata']['name']}",
            sets,
            least if least and least < pods else None,
            sum(each.pods for each in sets if each.name not in late),
            None if load.priority or tenant.priority_class else self._class,
        )
        self._check(template)
        # Any mistake in it is to show here.
        template.sizes()
        if self._queue and self._queue not in (tenant.queue, "default"):
            self.notes.append(f"its jobs go to their tenant's queue, not to {self._queue}")
        self.notes += self._clear(ranked=bool(template.priority_class))
        return template

    def _min_pods(self) -> int | None:
        """A Job that is written for this scheduler asks for no more of a gang than it says."""
        marks = self._scheduler.marks
        if self._kind is not JOB:
            return self._kind.min_pods(self._body)
        if said := self._marked([marks.min_pods]):
            if not said.isdecimal():
                raise ValueError(f"{marks.min_pods} must be a whole number")
            return int(said)
        native = self._queue or self._specs[0].get("schedulerName") == self._scheduler.traits.scheduler_name
        return 1 if native and marks.one_by_one else JOB.min_pods(self._body)

    def _check(self, template: JobTemplate) -> None:
        load, kind, profile = self._load, self._kind, self._profile
        if template.pods > limits.PODS_PER_JOB:
            raise ValueError(f"its {template.pods:,} pods are more than the limit of {limits.PODS_PER_JOB:,}")
        if len(f"{load.name}-{(load.jobs or limits.JOBS) - 1}") > kind.longest_name:
            raise ValueError(f"a name of this kind has at most {kind.longest_name} characters; shorten the load's")
        if load.failure_rate and kind.endless:
            raise ValueError("this kind never fails; leave out the load's `failure_rate`")
        if load.checkpoint and template.min_pods:
            raise ValueError("its pods do not all work together, so its load can have no `checkpoint`")
        own = profile.classes.get(load.tenant or "")
        if (load.time_limit_s or (own and own.time_limit_s)) and not kind.deadline:
            raise ValueError("this kind has no deadline of its own; leave out `time_limit`")
        known = [each["metadata"]["name"] for each in profile.manifests if each["kind"].endswith("PriorityClass")]
        if (name := template.priority_class) and name not in known and not name.startswith("system-"):
            problem = unknown("priority class", name, [*known, *profile.priorities])
            raise ValueError(f"{problem}. Add it to `manifests` or `priorities`, or give the load a `priority`")

    def _clear(self, *, ranked: bool) -> Iterator[str]:
        """Takes out what each job is given anew, and what the lab has nothing for."""
        kind, body, marks = self._kind, self._body, self._scheduler.marks
        body["metadata"] = {key: made(body, f"metadata.{key}") for key in ("labels", "annotations")}
        given = (*marks.queue, *(() if ranked else marks.priority))
        for each in marks_of(kind, body):
            for key in [key for key in each if key in given or _ADDED.fullmatch(key)]:
                del each[key]
        taken(body, kind.suspend or "")
        for path in filter(None, (kind.deadline, "spec.managedBy")):
            if taken(body, path):
                yield f"its {path.rpartition('.')[2]} is left out"
        own = [at(each, "schedulerName") for each in self._profile.kube.config.get("profiles") or ()]
        for spec in (body["spec"], *self._specs):
            for key in ("priority", "preemptionPolicy", *(() if ranked else ["priorityClassName"])):
                spec.pop(key, None)
            if (name := spec.get("schedulerName")) and name not in own:
                del spec["schedulerName"]
                if name not in ("default-scheduler", self._scheduler.traits.scheduler_name):
                    yield f"its pods go to {self._scheduler.title}, not to {name}"
        for spec in self._specs:
            for key in ("activeDeadlineSeconds", "nodeName"):
                if spec.pop(key, None):
                    yield f"its pods' {key} is left out"
            for volume in mappings(spec, "volumes"):
                if volume.pop("persistentVolumeClaim", None) or volume.pop("ephemeral", None):
                    volume["emptyDir"] = {}
                    yield "its volume claims are empty folders, since the lab has no storage"
        if early := [each.name for each in self._declared if each.role == "prepares"]:
            yield f"each pod of {', '.join(early)} takes a second, and `runtime` is that of the others"


def _pod_set(declared: Declared, profile: Profile) -> PodSet:
    spec, gpu = declared.template["spec"], profile.gpu.resource
    asked = requested(spec)
    if (gpus := asked.get(gpu, 0)) != int(gpus) or not 0 <= gpus <= limits.GPUS_PER_POD:
        raise ValueError(f"a pod asks for {gpus:g} of {gpu}; write a whole number up to {limits.GPUS_PER_POD}")
    others = ((key, round(amount)) for key, amount in asked.items() if key not in ("cpu", "memory", gpu))
    return PodSet(
        name=declared.name,
        pods=declared.pods,
        gpus=int(gpus) + _claimed_gpus(spec, profile.manifests),
        cpu_milli=round(1000 * asked.get("cpu", 0)),
        memory_bytes=round(asked.get("memory", 0)),
        resources=tuple(each for each in others if each[1]),
        gpu_share=_share(made(declared.template, "metadata.annotations"), profile.under_test),
    )


def _share(annotations: Json, scheduler: Scheduler) -> float | None:
    for each in schedulers():
        for key, whole in ((each.marks.gpu_share, 1), (each.marks.gpu_memory, MEMORY_MIB)):
            if key and key in annotations:
                if each != scheduler:
                    raise ValueError(f"only {each.title} heeds {key}, so here its pods would get no GPU")
                if not 0 < (share := quantity(str(annotations[key])) / whole) <= 1:
                    raise ValueError(f"{key} must be above 0 and at most {whole}")
                return math.ceil(round(share * 100, 6)) / 100
    return None


def _claimed_gpus(spec: Json, manifests: Sequence[Json]) -> int:
    gpus = 0
    for claim in mappings(spec, "resourceClaims"):
        kind = "ResourceClaimTemplate" if claim.get("resourceClaimTemplateName") else "ResourceClaim"
        wanted = claim.get("resourceClaimTemplateName") or claim.get("resourceClaimName")
        if not (found := [each for each in manifests if (each["kind"], each["metadata"]["name"]) == (kind, wanted)]):
            raise ValueError(f"its {kind} {wanted} is not there; add it to this file or to `manifests`")
        for request in mappings(found[0], "spec.spec.devices.requests"):
            whole = at(request, "exactly.deviceClassName") == labels.DRIVER and not at(request, "exactly.capacity")
            gpus += count(request, "exactly.count", 1) * whole
    return gpus
