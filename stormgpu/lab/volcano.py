"""What it takes to run Volcano outside a pod. Its webhook is left out: the adapter writes the defaults itself."""

from pathlib import Path

from stormgpu.kube.api import Json
from stormgpu.kube.resources import CRDS, Resource
from stormgpu.lab.addons import Addon
from stormgpu.lab.credentials import LOOPBACK
from stormgpu.lab.settings import Flags
from stormgpu.lab.wiring import LEASE_NAMESPACE, config_file


def objects(addon: Addon) -> list[tuple[Resource, Json]]:
    return [
        (CRDS, {"metadata": {"name": crd["metadata"]["name"]}, "spec": crd["spec"]}) for crd in addon.of_kind(CRDS.kind)
    ]


def flags(component: str, config: Json, metrics: int | None, kubeconfig: str, folder: Path) -> Flags:
    """Neither program opens a port, unless for its metrics."""
    common = {
        "kubeconfig": kubeconfig,
        "leader-elect-resource-name": component,
        "leader-elect-resource-namespace": LEASE_NAMESPACE,
        **({"enable-metrics": "true", "listen-address": f"{LOOPBACK}:{metrics}"} if metrics else {}),
    }
    if component == "volcano-controller":
        return common
    # It reloads on any change in its conf's folder, and by default it ignores a conf that it cannot read.
    (folder / "conf").mkdir()
    own = {"scheduler-conf": config_file(folder / "conf", config), "disable-default-scheduler-config": "true"}
    return {**common, **own, "cache-dumper": "false"}
