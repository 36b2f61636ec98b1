"""The versions of Kubernetes that the lab runs."""

from stormgpu.errors import InputError

# Its name under `lab`, and as the target of an upgrade.
KUBERNETES = "kubernetes"
# In the order of an upgrade: no controller may be newer than an API server.
CONTROL_PLANE = "apiserver", "controller-manager", "kube-scheduler"
# The newest that conda-forge has. Later minors are built from source.
DEFAULT = "1.34.3"
# What each of those stands for.
_RELEASES = {"1.35": "1.35.12", "1.36": "1.36.8", "1.37": "1.37.3"}


def release(version: str) -> str:
    return _RELEASES.get(version, version)


def minor(version: str) -> int:
    return int(version.split(".")[1])


def check_exact(version: str) -> None:
    if version.count(".") < 2:
        raise InputError(
            f"stormgpu does not know which release of Kubernetes {version} to take",
            f"Name the release, such as {version}.0, or use one of {', '.join(_RELEASES)}.",
        )
