"""The versions that a plan's upgrades lead through."""

from msgspec.structs import replace

from stormgpu.spec import kubernetes
from stormgpu.spec.faults import Fault
from stormgpu.spec.profile import Profile


def from_version(fault: Fault, profile: Profile, earlier: list[Fault]) -> Fault:
    """With the version that it starts from. Raises ValueError for a step that no operator could take."""
    name, to = str(fault.target), str(fault.to)
    if name != kubernetes.KUBERNETES and name not in (each.name for each in profile.operators):
        if name not in ("scheduler", profile.scheduler):
            raise ValueError(f"{name} does not run with the scheduler {profile.scheduler}; try `target: scheduler`")
        if not profile.under_test.version:
            raise ValueError(f"{profile.scheduler} is part of Kubernetes; try `target: kubernetes`")
        name = profile.scheduler
    version = [profile.lab.version_of(name), *(str(each.to) for each in earlier if each.target == name)][-1]
    if name == kubernetes.KUBERNETES:
        if profile.lab.binaries:
            raise ValueError("an upgrade of kubernetes starts from lab.kubernetes; leave lab.binaries out")
        if kubernetes.minor(to) < (oldest := profile.under_test.oldest_minor):
            raise ValueError(f"the scheduler {profile.scheduler} needs Kubernetes 1.{oldest} or later, not {to}")
        if abs(kubernetes.minor(to) - kubernetes.minor(version)) > 1:
            step = kubernetes.minor(version) + (1 if kubernetes.minor(to) > kubernetes.minor(version) else -1)
            raise ValueError(f"Kubernetes moves one minor at a time, and runs {version} by then; go to 1.{step} first")
    if kubernetes.release(to) == kubernetes.release(version):
        raise ValueError(f"{name} runs {to} by then already; start it on another version with lab.{name}")
    return replace(fault, target=name, version=version)
