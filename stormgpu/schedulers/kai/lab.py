"""What it takes to run KAI outside a pod.

The operator and the webhooks decide nothing. The PodGroup controller cannot be kept to loopback, and without it the
queue controller has nothing to report, so neither runs.
"""

from types import MappingProxyType

from stormgpu.kube.api import Json
from stormgpu.lab.credentials import LOOPBACK
from stormgpu.lab.release import Launch, ProgramReplica, Release
from stormgpu.lab.settings import QPS, Behaviour, Tuning
from stormgpu.lab.wiring import LEASE_NAMESPACE, config_file
from stormgpu.schedulers.kai import KAI
from stormgpu.schedulers.kai.settings import STALENESS_FLAG
from stormgpu.spec.programs import GoModule

_PROGRAMS = {"kai-scheduler": "scheduler", "kai-binder": "binder", "kai-podgrouper": "podgrouper"}


class KaiRelease(Release):
    product = KAI
    programs = MappingProxyType({component: (name,) for component, name in _PROGRAMS.items()})
    images = tuple(f"ghcr.io/kai-scheduler/kai-scheduler/{name}:{{}}" for name in _PROGRAMS.values())
    name_in_images = "app"
    module = GoModule(
        "github.com/kai-scheduler/KAI-scheduler",
        {component: f"cmd/{name}" for component, name in _PROGRAMS.items()},
        tuple(f"deployments/kai-scheduler/crds/{name}.yaml" for name in ("scheduling.run.ai_*", "*_topologies")),
        minutes=6,
    )

    def behaviour(self, component: str, tuning: Tuning, config: Json) -> Behaviour:
        flags = {"qps": str(QPS), "burst": str(QPS)} if tuning.lifted else {}
        if component == KAI.decider.name:
            flags |= {
                "leader-elect": str(tuning.elects).lower(),
                STALENESS_FLAG: tuning.duration("broken_gang"),
                # Otherwise only an Event tells of an eviction, and a fault can lose that.
                "update-pod-eviction-condition": "true",
            }
        return Behaviour(flags, config)

    def launch(self, replica: ProgramReplica) -> Launch:
        env = {"KUBECONFIG": replica.kubeconfig}
        if replica.component != KAI.decider.name:
            return Launch({"metrics-bind-address": "0", "health-probe-bind-address": "0", "zap-log-level": "info"}, env)
        flags = {
            "namespace": LEASE_NAMESPACE,
            "scheduler-conf": config_file(replica.folder, replica.config),
            "listen-address": f"{LOOPBACK}:{replica.metrics_port or replica.own_port()}",
            # It would give anyone a snapshot of the cluster, and does without a port that it cannot have.
            "plugin-server-port": "-1",
            "log-json": "true",
        }
        return Launch(flags, env)
