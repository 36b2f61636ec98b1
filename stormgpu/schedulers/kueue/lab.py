"""What it takes to run Kueue outside a pod."""

import re
import shutil
from types import MappingProxyType
from typing import ClassVar, NamedTuple

from stormgpu.errors import InputError
from stormgpu.kube.api import Json
from stormgpu.kube.merge import merged
from stormgpu.kube.resources import CRDS, MUTATING_WEBHOOKS, NAMESPACES, SECRETS, Resource
from stormgpu.lab import webhooks
from stormgpu.lab.credentials import LOOPBACK, Authority
from stormgpu.lab.release import Addon, Launch, ProgramReplica, Release
from stormgpu.lab.settings import QPS, WORKERS, Behaviour, Tuning
from stormgpu.lab.wiring import LEASE_NAMESPACE, config_file
from stormgpu.schedulers.kueue import KUEUE
from stormgpu.schedulers.kueue.resources import GROUP, VERSION
from stormgpu.spec.programs import GoModule
from stormgpu.workloads.job import JOB, POD
from stormgpu.workloads.kind import JobKind
from stormgpu.workloads.leaderworkerset import LEADER_WORKER_SET
from stormgpu.workloads.paths import at
from stormgpu.workloads.registry import KINDS

_NAMESPACE = "kueue-system"
_GROUPS = {"Job": ".batch", "Pod": ""}


class _Stock(NamedTuple):
    """What a release's manifest configures. A kind that is not named has one worker."""

    rate: tuple[int, int]
    workers: dict[str, int]


# By the first release that ships it.
_STOCK = {
    (0, 0): _Stock((50, 100), {"Job": 5, "Pod": 5, "Workload": 5}),
    (0, 19): _Stock((300, 500), {"Job": 5, "Pod": 5, "Workload": 10, "LocalQueue": 5, "ClusterQueue": 5}),
    (0, 20): _Stock((1000, 1000), {"Job": 5, "Pod": 5, "Workload": 10, "LocalQueue": 5, "ClusterQueue": 5}),
}


def _release(version: str) -> tuple[int, ...]:
    """A build whose name does not start with a release is taken for the default one."""
    found = re.match(r"v(\d+)\.(\d+)", version)
    return tuple(map(int, found.groups())) if found else _release(str(KUEUE.version))


def framework(kind: JobKind) -> str:
    """Its name among Kueue's integrations."""
    return f"{kind.resource.group}/{kind.resource.kind.lower()}".lstrip("/")


class KueueRelease(Release):
    product = KUEUE
    programs = MappingProxyType({"kueue": ("kueue", "manager")})
    images = ("registry.k8s.io/kueue/kueue:{}",)
    manifest = "https://github.com/kubernetes-sigs/kueue/releases/download/{}/manifests.yaml"
    module = GoModule(
        "sigs.k8s.io/kueue",
        {"kueue": "cmd/kueue"},
        ("config/components/crd/bases/*.yaml", "config/components/webhook/manifests.yaml"),
        minutes=5,
    )
    guards_metrics = True
    gate_probes: ClassVar[dict[str, tuple[str, ...]]] = {"kueue": ("--kubeconfig=/nonexistent",)}

    def check(self, objects: list[Json], origin: str) -> None:
        if not any(each["kind"] == MUTATING_WEBHOOKS.kind for each in objects):
            raise InputError(f"{origin} has no webhook configurations", "Use the release's whole manifests.yaml.")

    def behaviour(self, component: str, tuning: Tuning, config: Json) -> Behaviour:
        stock = _STOCK[max(since for since in _STOCK if since <= _release(tuning.version))]
        lifted = dict.fromkeys(("Job", "Pod", "Workload"), WORKERS) if tuning.lifted else {}
        workers = {kind + _GROUPS.get(kind, f".{GROUP}"): count for kind, count in (stock.workers | lifted).items()}
        qps, burst = (QPS, QPS) if tuning.lifted else stock.rate
        ours = {
            "leaderElection": {
                "leaderElect": tuning.elects,
                "leaseDuration": tuning.duration("leader_lease"),
                "renewDeadline": tuning.duration("leader_renew_deadline"),
                "retryPeriod": tuning.duration("leader_retry"),
            },
            "clientConnection": {"qps": qps, "burst": burst},
            "controller": {"groupKindConcurrency": workers},
            **({"featureGates": dict(tuning.gates)} if tuning.gates else {}),
        }
        return Behaviour({}, merged(ours, config))

    def objects(
        self, addon: Addon, ca: Authority, config: Json, webhook_port: int | None
    ) -> list[tuple[Resource, Json]]:
        assert webhook_port
        frameworks = at(config, "integrations.frameworks") or ()
        kinds = (each.resource for each in KINDS if each in (JOB, POD) or framework(each) in frameworks)
        work = {(each.group, each.plural) for each in kinds}

        def definition(crd: Json) -> Json:
            # With one version nothing is ever converted, but Kueue waits until it has put its CA into this stanza.
            versions = crd["spec"]["versions"]
            versions = [{**each, "storage": True} for each in versions if each["name"] == VERSION] or versions
            webhook = {
                "conversionReviewVersions": ["v1"],
                "clientConfig": webhooks.client(ca, webhook_port, "/convert"),
            }
            spec = {**crd["spec"], "versions": versions, "conversion": {"strategy": "Webhook", "webhook": webhook}}
            return {"metadata": {"name": crd["metadata"]["name"]}, "spec": spec}

        def needed(hook: Json) -> Json | None:
            subjects = webhooks.subjects(hook)
            if ("", "pods") in subjects and framework(LEADER_WORKER_SET) not in frameworks:
                # Otherwise Kueue would be in the path of every Job's pods too.
                hook = {
                    **hook,
                    "objectSelector": {"matchExpressions": [{"key": f"{GROUP}/queue-name", "operator": "Exists"}]},
                }
            if subjects & work:
                # As its Helm chart does.
                managed = config.get("managedJobsNamespaceSelector")
                return {**hook, "namespaceSelector": managed} if managed else hook
            return hook if any(group == GROUP for group, _ in subjects) else None

        return [
            (NAMESPACES, {"metadata": {"name": _NAMESPACE}}),
            (SECRETS, {"metadata": {"name": "kueue-webhook-server-cert", "namespace": _NAMESPACE}}),
            *((CRDS, definition(crd)) for crd in addon.of_kind(CRDS.kind)),
            *webhooks.on_loopback(KUEUE.name, addon, ca, webhook_port, needed),
        ]

    def launch(self, replica: ProgramReplica) -> Launch:
        """Certificate management stays on, or Kueue would read from /etc. It serves the files it finds here."""
        port, metrics, folder = replica.own_port(), replica.metrics_port, replica.folder
        for name in ("tls.crt", "tls.key"):
            shutil.copy(replica.ca.identity("kueue-webhook"), folder / name)
        wiring = {
            "apiVersion": f"config.kueue.x-k8s.io/{VERSION}",
            "kind": "Configuration",
            "namespace": _NAMESPACE,
            "webhook": {"host": LOOPBACK, "port": port, "certDir": str(folder)},
            "health": {"healthProbeBindAddress": "0"},
            "metrics": {"bindAddress": f"{LOOPBACK}:{metrics}" if metrics else "0"},
            "leaderElection": {"resourceName": "kueue", "resourceNamespace": LEASE_NAMESPACE},
            # Its server would listen on every interface.
            "featureGates": {"VisibilityOnDemand": False},
        }
        flags = {"kubeconfig": replica.kubeconfig, "config": config_file(folder, merged(replica.config, wiring))}
        return Launch(flags, webhook_port=port)
