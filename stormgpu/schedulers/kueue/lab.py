"""What it takes to run Kueue outside a pod."""

import base64
import re
import shutil
from pathlib import Path
from typing import ClassVar, NamedTuple

from stormgpu.errors import InputError
from stormgpu.kube.api import Json
from stormgpu.kube.merge import merged
from stormgpu.kube.resources import CRDS, MUTATING_WEBHOOKS, NAMESPACES, SECRETS, VALIDATING_WEBHOOKS, Resource
from stormgpu.lab.credentials import LOOPBACK, Authority
from stormgpu.lab.release import Addon, GoModule, Launch, ProgramReplica, Release
from stormgpu.lab.settings import QPS, WORKERS, Behaviour, Tuning
from stormgpu.lab.wiring import LEASE_NAMESPACE, config_file, url
from stormgpu.schedulers.kueue import KUEUE
from stormgpu.schedulers.kueue.resources import GROUP, VERSION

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


class KueueRelease(Release):
    scheduler = KUEUE
    programs: ClassVar[dict[str, tuple[str, ...]]] = {"kueue": ("kueue", "manager")}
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
        bundle = base64.b64encode(Path(ca.file).read_bytes()).decode()

        def client(path: str) -> Json:
            return {"url": url(webhook_port) + path, "caBundle": bundle}

        def definition(crd: Json) -> Json:
            # With one version nothing is ever converted, but Kueue waits until it has put its CA into this stanza.
            versions = crd["spec"]["versions"]
            versions = [{**each, "storage": True} for each in versions if each["name"] == VERSION] or versions
            webhook = {"conversionReviewVersions": ["v1"], "clientConfig": client("/convert")}
            spec = {**crd["spec"], "versions": versions, "conversion": {"strategy": "Webhook", "webhook": webhook}}
            return {"metadata": {"name": crd["metadata"]["name"]}, "spec": spec}

        def hooks(resource: Resource) -> Json:
            kept = []
            for hook in (hook for each in addon.of_kind(resource.kind) for hook in each["webhooks"]):
                path = hook["clientConfig"]["service"]["path"]
                if path.endswith("--v1-pod"):
                    # Otherwise Kueue would be in the path of every Job's pods too.
                    queued = {"key": "kueue.x-k8s.io/queue-name", "operator": "Exists"}
                    hook = {**hook, "objectSelector": {"matchExpressions": [queued]}}
                work = path.endswith(("-batch-v1-job", "--v1-pod"))
                if work and (managed := config.get("managedJobsNamespaceSelector")):
                    # As its Helm chart does.
                    hook = {**hook, "namespaceSelector": managed}
                if work or "-kueue-x-k8s-io-" in path:
                    kept.append({**hook, "clientConfig": client(path)})
            # Under their usual names, Kueue would replace our CA in them.
            return {"metadata": {"name": "stormgpu-kueue"}, "webhooks": kept}

        return [
            (NAMESPACES, {"metadata": {"name": _NAMESPACE}}),
            (SECRETS, {"metadata": {"name": "kueue-webhook-server-cert", "namespace": _NAMESPACE}}),
            *((CRDS, definition(crd)) for crd in addon.of_kind(CRDS.kind)),
            *((resource, hooks(resource)) for resource in (MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS)),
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
