"""A recording's queues: the objects themselves where the lab can run them, and else tenants and cohorts like them."""

import statistics
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from stormgpu.errors import InputError
from stormgpu.judge.replay.recording import Namer, Recording, Row
from stormgpu.spec import names
from stormgpu.spec.policies import Cohort, Tenant
from stormgpu.spec.workload import Template

_QUOTAS = "ResourceQuota"


class Queues:
    def __init__(self, recording: Recording) -> None:
        self._recording, self._profile = recording, recording.profile
        self._rows, self._own = recording.rows("queues"), recording.scheduler.recorded_queues
        recording.db.set(policy_kinds=[_QUOTAS, *(each.kind for each in (self._own.kinds if self._own else ()))])
        self._objects = recording.rows("objects")
        # The objects as they were, if the replay runs those.
        self.restored = list(self._restored()) if self._own and self._can_restore() else []

    def _can_restore(self) -> bool:
        recording, profile = self._recording, self._profile
        section = recording.scheduler.section
        rewritten = [f"{recording.scheduler.name}.{key}" for key in (section.replayed.values() if section else ())]
        obstacles = {
            f"it runs on {profile.scheduler}": profile.scheduler != recording.scheduler.name,
            "the profile names its GPUs otherwise": recording.gpu.resource
            != recording.db.manifest.profile.gpu.resource,
            "the profile sets cohorts": profile.cohorts or any(each.cohort for each in profile.tenants.values()),
            "the profile has classes or admission checks": profile.classes or profile.admission_checks,
            "the profile sets preemption policies": any(key in profile.written for key in rewritten),
            "a fault changes a quota": any("quota" in fault.disturbs for fault in profile.faults),
        }
        if why := next((why for why, stands in obstacles.items() if stands), None):
            recording.notes.append(f"only the GPU quotas of its queues are restored, summed over flavors, since {why}")
        return not why

    def _restored(self) -> Iterator[Row]:
        """One among the profile's own manifests takes the place of the recorded one."""
        assert self._own
        theirs = {(each["kind"], each["metadata"]["name"]): each for each in self._profile.manifests}
        for resource in reversed(self._own.kinds):
            for row in (
                each for each in self._objects if (each["kind"], each["api_group"]) == (resource.kind, resource.group)
            ):
                written = theirs.get((resource.kind, row["name"]))
                spec = msgspec.json.decode(
                    msgspec.json.encode(written.get("spec", {})) if written else row["spec"] or "{}"
                )
                body = resource.typed({"metadata": {"name": row["name"]}, "spec": spec})
                yield from filter(
                    None, [self._own.restored(body, same_nodes=self._recording.same_nodes or bool(written))]
                )

    def fields(self, jobs: list[Template], gpus: int) -> dict[str, Any]:
        """Of the profile."""
        recording, profile = self._recording, self._profile
        tenants, cohorts = self._shares()
        tenants |= {job.tenant: Tenant() for job in jobs if job.tenant not in tenants}
        recorded = {given: name for name, given in recording.tenant.given.items()}
        kind = self._own.kinds[0].kind if self._own else None
        queues = {each["metadata"]["name"]: each for each in self.restored if each["kind"] == kind}
        for name, own in profile.tenants.items():
            if name not in tenants and name not in (each.tenant for each in profile.load):
                raise InputError(f"the recording has no tenant {name}; it has {', '.join(sorted(tenants))}")
            keys = [key.rpartition(".")[2] for key in profile.written if key.startswith(f"tenants.{name}.")]
            tenant = replace(tenants.get(name, own), **{key: getattr(own, key) for key in keys})
            tenants[name] = replace(tenant, lend=tenant.lend and min(tenant.lend, tenant.quota or 0))
            if self._own and (queue := queues.get(recorded.get(name))):
                self._own.requoted(queue.setdefault("spec", {}), tenants[name], keys, recording.gpu.resource)
        manifests = self.restored or list(self._other_quotas(tenants))
        replaced = {(each["kind"], each["metadata"]["name"]) for each in manifests}
        kept = [
            index
            for index, each in enumerate(profile.manifests)
            if (each["kind"], each["metadata"]["name"]) not in replaced
        ]
        origins = [
            *[str(recording.load.trace)] * len(manifests),
            *(profile.origin("manifests", index) for index in kept),
        ]
        fields = {
            "manifests": [*manifests, *(profile.manifests[index] for index in kept)],
            "origins": profile.origins | {"manifests": origins},
            "sections": profile.sections | self._policies(weighted=any(each.weight for each in tenants.values())),
        }
        if not self.restored:
            return fields | {"tenants": tenants, "cohorts": cohorts | profile.cohorts}
        for name, tenant in tenants.items():
            if recorded.get(name) in queues:
                tenants[name] = replace(tenant, queue=recorded[name], cohort=None, lend=None, weight=None)
            elif name in recorded and tenant.quota is None:
                # It went around the queues, so nothing but the nodes held it back.
                tenants[name] = replace(tenant, quota=gpus)
        used = {job.tenant for job in jobs} | {each.tenant for each in profile.load} | profile.tenants.keys()
        return fields | {"tenants": {name: each for name, each in tenants.items() if name in used}}

    def _other_quotas(self, tenants: dict[str, Tenant]) -> Iterator[Row]:
        """What ResourceQuotas limit beside GPUs, where a tenant is a namespace."""
        recording = self._recording
        for row in () if recording.scheduler.traits.has_queue else self._objects:
            spec, tenant = msgspec.json.decode(row["spec"] or "{}"), recording.tenant.given.get(row["namespace"])
            hard = {
                key: amount
                for key, amount in spec.get("hard", {}).items()
                if key in ("cpu", "memory", "pods")
                or (key.startswith("requests.") and key != f"requests.{recording.gpu.resource}")
            }
            if row["kind"] == _QUOTAS and tenant in tenants and hard and spec.keys() == {"hard"}:
                metadata = {"name": f"recorded-{row['name']}"[:253], "namespace": f"${{prefix}}-{tenant}"}
                yield {"apiVersion": "v1", "kind": _QUOTAS, "metadata": metadata, "spec": {"hard": hard}}

    def _shares(self) -> tuple[dict[str, Tenant], dict[str, Cohort]]:
        tenants: dict[str, Tenant] = {}
        cohorts: dict[str, Cohort] = {}
        cohort = Namer(names.COHORT.max_length)
        for row in self._rows:
            parent = row["parent"] and cohort(row["parent"])
            share = {"quota": row["quota"], "borrow": row["borrow"], "lend": row["lend"], "weight": row["weight"]}
            if parent:
                cohorts.setdefault(parent, Cohort())
            if row["is_cohort"]:
                cohorts[cohort(row["name"])] = Cohort(parent=parent, **share)
            else:
                share["order"] = "strict" if row["strict"] else "best-effort"
                tenants[self._recording.tenant(row["name"])] = Tenant(cohort=parent, **share)
        return tenants, cohorts

    def _policies(self, *, weighted: bool) -> dict[str, dict[str, Any]]:
        """A profile has one setting for all the queues that it makes."""
        name, section = self._recording.scheduler.name, self._recording.scheduler.section
        if not section:
            return {}
        found = dict(self._profile.sections.get(name, {}))
        if self.restored and weighted and section.weighs:
            found.setdefault(section.weighs, True)
        for key, written in () if self.restored else section.replayed.items():
            used = [row[key] for row in self._rows if row.get(key)]
            if used and f"{name}.{written}" not in self._profile.written:
                found[key] = statistics.mode(used)
                if len(set(used)) > 1:
                    self._recording.notes.append(
                        f"its queues differ in the preemption policy {key}, and all get {found[key]}"
                    )
        return {name: changes} if (changes := section.changes(found)) else {}
