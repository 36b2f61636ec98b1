"""What it takes to run Volcano outside a pod. Its webhook is left out: the adapter writes the defaults itself."""

from types import MappingProxyType
from typing import ClassVar

from stormgpu.kube.api import Json
from stormgpu.lab.credentials import LOOPBACK
from stormgpu.lab.release import Launch, ProgramReplica, Release
from stormgpu.lab.settings import Behaviour, Tuning
from stormgpu.lab.wiring import LEASE_NAMESPACE, config_file
from stormgpu.schedulers.volcano import VOLCANO


class VolcanoRelease(Release):
    product = VOLCANO
    programs = MappingProxyType(
        {
            "volcano-scheduler": ("vc-scheduler",),
            "volcano-controller": ("vc-controller-manager",),
        }
    )
    images = ("docker.io/volcanosh/vc-scheduler:{}", "docker.io/volcanosh/vc-controller-manager:{}")
    manifest = "https://raw.githubusercontent.com/volcano-sh/volcano/{}/installer/volcano-development.yaml"
    gate_probes: ClassVar[dict[str, tuple[str, ...]]] = dict.fromkeys(programs, ("--version",))

    def behaviour(self, component: str, tuning: Tuning, config: Json) -> Behaviour:
        return Behaviour(tuning.flags(workers="worker-threads" if component == "volcano-controller" else None), config)

    def launch(self, replica: ProgramReplica) -> Launch:
        """Neither program opens a port, unless for its metrics."""
        metrics, conf = replica.metrics_port, replica.folder / "conf"
        flags = {
            "kubeconfig": replica.kubeconfig,
            "leader-elect-resource-name": replica.component,
            "leader-elect-resource-namespace": LEASE_NAMESPACE,
            **({"enable-metrics": "true", "listen-address": f"{LOOPBACK}:{metrics}"} if metrics else {}),
        }
        if replica.component == "volcano-controller":
            return Launch(flags)
        # It reloads on any change in its conf's folder, and by default it ignores a conf that it cannot read.
        conf.mkdir(exist_ok=True)
        flags |= {"scheduler-conf": config_file(conf, replica.config), "disable-default-scheduler-config": "true"}
        return Launch(flags | {"cache-dumper": "false"}, {"DEBUG_SOCKET_DIR": str(replica.folder)})
