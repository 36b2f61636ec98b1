"""What it takes to run Kueue outside a pod."""

import base64
import shutil
from pathlib import Path

from stormgpu.kube.api import Json
from stormgpu.kube.merge import merged
from stormgpu.kube.resources import CRDS, MUTATING_WEBHOOKS, NAMESPACES, SECRETS, VALIDATING_WEBHOOKS, Resource
from stormgpu.lab.addons import Addon
from stormgpu.lab.credentials import LOOPBACK, Authority
from stormgpu.lab.settings import Flags
from stormgpu.lab.wiring import LEASE_NAMESPACE, config_file, url

_NAMESPACE = "kueue-system"
_VERSION = "v1beta2"


def objects(addon: Addon, webhook_port: int, ca: Authority, config: Json) -> list[tuple[Resource, Json]]:
    bundle = base64.b64encode(Path(ca.file).read_bytes()).decode()

    def client(path: str) -> Json:
        return {"url": url(webhook_port) + path, "caBundle": bundle}

    def definition(crd: Json) -> Json:
        # With one version nothing is ever converted, but Kueue waits until it has put its CA into this stanza.
        versions = crd["spec"]["versions"]
        versions = [{**each, "storage": True} for each in versions if each["name"] == _VERSION] or versions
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


def flags(config: Json, port: int, metrics: int | None, ca: Authority, kubeconfig: str, folder: Path) -> Flags:
    """Certificate management stays on, since without it Kueue reads from /etc. It serves the files it finds here."""
    for name in ("tls.crt", "tls.key"):
        shutil.copy(ca.identity("kueue-webhook"), folder / name)
    wiring = {
        "apiVersion": f"config.kueue.x-k8s.io/{_VERSION}",
        "kind": "Configuration",
        "namespace": _NAMESPACE,
        "webhook": {"host": LOOPBACK, "port": port, "certDir": str(folder)},
        "health": {"healthProbeBindAddress": "0"},
        "metrics": {"bindAddress": f"{LOOPBACK}:{metrics}" if metrics else "0"},
        "leaderElection": {"resourceName": "kueue", "resourceNamespace": LEASE_NAMESPACE},
        # Its server would listen on every interface.
        "featureGates": {"VisibilityOnDemand": False},
    }
    return {"kubeconfig": kubeconfig, "config": config_file(folder, merged(config, wiring))}
