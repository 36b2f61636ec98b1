"""What it takes to run Kueue outside a pod."""

import base64
import shutil
from pathlib import Path
from typing import ClassVar

from stormgpu.errors import InputError
from stormgpu.kube.api import Json
from stormgpu.kube.merge import merged
from stormgpu.kube.resources import CRDS, MUTATING_WEBHOOKS, NAMESPACES, SECRETS, VALIDATING_WEBHOOKS, Resource
from stormgpu.lab.credentials import LOOPBACK, Authority
from stormgpu.lab.release import Addon, GoModule, Launch, ProgramReplica, Release
from stormgpu.lab.settings import QPS, WORKERS, Behaviour, Tuning
from stormgpu.lab.wiring import LEASE_NAMESPACE, config_file, url
from stormgpu.schedulers.kueue import KUEUE
from stormgpu.schedulers.kueue.resources import VERSION

_NAMESPACE = "kueue-system"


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

    def check(self, objects: list[Json], origin: str) -> None:
        if not any(each["kind"] == MUTATING_WEBHOOKS.kind for each in objects):
            raise InputError(f"{origin} has no webhook configurations", "Use the release's whole manifests.yaml.")

    def behaviour(self, component: str, tuning: Tuning, config: Json) -> Behaviour:
        # Its release manifest raises its built-in rate limit and workers to the lower of these.
        workers = dict.fromkeys(("Job.batch", "Pod", "Workload.kueue.x-k8s.io"), WORKERS if tuning.lifted else 5)
        ours = {
            "leaderElection": {
                "leaderElect": tuning.elects,
                "leaseDuration": tuning.duration("leader_lease"),
                "renewDeadline": tuning.duration("leader_renew_deadline"),
                "retryPeriod": tuning.duration("leader_retry"),
            },
            "clientConnection": {"qps": QPS, "burst": QPS} if tuning.lifted else {"qps": 50, "burst": 100},
            "controller": {"groupKindConcurrency": workers},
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
        port, metrics, folder = replica.free_port(), replica.metrics_port, replica.folder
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
