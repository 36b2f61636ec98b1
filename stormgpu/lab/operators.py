"""What it takes to run the operator of a kind of job outside a pod."""

import shutil
from pathlib import Path

from stormgpu.kube.api import Json
from stormgpu.kube.merge import merged
from stormgpu.kube.resources import NAMESPACES, Resource
from stormgpu.lab import webhooks
from stormgpu.lab.credentials import LOOPBACK, Authority
from stormgpu.lab.release import Addon, Launch, ProgramReplica, Release
from stormgpu.lab.settings import QPS, Behaviour, Tuning
from stormgpu.lab.wiring import LEASE_NAMESPACE, config_file
from stormgpu.rundir.manifest import Timer
from stormgpu.workloads.operator import Operator, Wiring

# In a pod, such as a CI runner, an operator that cannot be told its namespace takes this one.
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class OperatorRelease(Release):
    def __init__(self, operator: Operator) -> None:
        self.product = self.operator = operator
        self.module = operator.module
        self.programs = {operator.name: (operator.name, "manager")}
        namespace = operator.fixed_namespace
        if namespace and _OWN_NAMESPACE.exists():
            namespace = _OWN_NAMESPACE.read_text().strip()
        self.lease = namespace or LEASE_NAMESPACE, operator.programs[0].leases[-1]

    def timers(self) -> dict[str, Timer]:
        return {name: Timer(seconds, seconds) for name, seconds in self.operator.fixed_timers.items()}

    def behaviour(self, component: str, tuning: Tuning, config: Json) -> Behaviour:
        return Behaviour({}, merged(self.operator.tuned(tuning.duration, QPS if tuning.lifted else None), config))

    def objects(
        self, addon: Addon, ca: Authority, config: Json, webhook_port: int | None
    ) -> list[tuple[Resource, Json]]:
        def narrowed(hook: Json) -> Json:
            ours = {"matchExpressions": [{"key": self.operator.pod_label, "operator": "Exists"}]}
            return hook | {"objectSelector": ours} if ("", "pods") in webhooks.subjects(hook) else hook

        definitions = [
            *super().objects(addon, ca, config, webhook_port),
            (NAMESPACES, {"metadata": {"name": self.lease[0]}}),
        ]
        return definitions + (
            webhooks.on_loopback(self.product.name, addon, ca, webhook_port, narrowed) if webhook_port else []
        )

    def launch(self, replica: ProgramReplica) -> Launch:
        operator, folder = self.operator, replica.folder
        certificates = folder / "k8s-webhook-server" / "serving-certs"
        certificates.mkdir(parents=True, exist_ok=True)
        for name in ("tls.crt", "tls.key"):
            shutil.copy(replica.ca.identity(f"{operator.name}-webhook"), certificates / name)
        wired = operator.wired(Wiring(LOOPBACK, replica.own_port(), str(certificates), LEASE_NAMESPACE))
        config = merged(merged(replica.config, operator.config), {"kind": "Configuration", **wired})
        flags = {"kubeconfig": replica.kubeconfig, "config": config_file(folder, config)}
        env = {
            "TMPDIR": str(folder),
            **({"HTTP_PROXY": f"http://{LOOPBACK}:{replica.pods_port}"} if replica.pods_port else {}),
        }
        return Launch(flags, env, replica.own_port() if operator.has_webhooks else None)
