"""The control plane's programs: from conda-forge or from source into the user's cache, or from a folder of theirs."""

import shutil
import sys
from pathlib import Path

import trio

from stormgpu.errors import InputError, ToolError
from stormgpu.lab import sources
from stormgpu.lab.cache import Say, cache_dir, conda_programs, publish, workshop
from stormgpu.spec import kubernetes
from stormgpu.spec.profile import LabSettings

_CONDA_ETCD = "3.4.16"
PROGRAMS = {
    "etcd": "etcd",
    "apiserver": "kube-apiserver",
    "controller-manager": "kube-controller-manager",
    "kube-scheduler": "kube-scheduler",
}
_MODULE = "k8s.io/kubernetes"
_PACKAGES = {
    name: "go.etcd.io/etcd/server/v3" if name == "etcd" else f"{_MODULE}/cmd/{name}" for name in PROGRAMS.values()
}


def require_linux() -> None:
    if sys.platform != "linux":
        raise ToolError("the lab needs Linux", "`plan`, `check` and `sql` work here; run the lab in a Linux VM.")


def _missing(folder: Path) -> list[str]:
    return [name for name in PROGRAMS.values() if not shutil.which(name, path=folder)]


def folder_of(release: str) -> Path:
    """Whether it was built or downloaded. The programs are in its `bin`."""
    return cache_dir() / f"kubernetes-{release}"


async def binaries(settings: LabSettings, say: Say) -> Path:
    """The folder that holds PROGRAMS, installed first if need be."""
    require_linux()
    if settings.binaries:
        folder = Path(settings.binaries)
        if missing := _missing(folder):
            raise InputError(
                f"lab.binaries: {folder} has no executable {', '.join(missing)}",
                "Put all four programs there, or leave lab.binaries out to have them installed.",
            )
        return folder
    release = kubernetes.release(settings.kubernetes)
    folder = folder_of(release) / "bin"
    if not _missing(folder):
        return folder
    if kubernetes.minor(release) <= kubernetes.minor(kubernetes.DEFAULT):
        return await conda_programs(
            f"kubernetes-{release}-etcd-{_CONDA_ETCD}",
            [f"kubernetes-server={release}", f"etcd=={_CONDA_ETCD}"],
            PROGRAMS.values(),
            say,
            f"Check lab.kubernetes and the network, or run `stormgpu lab install kubernetes --version {release}`.",
        )
    kubernetes.check_exact(release)
    async with workshop(folder.parent, say) as scratch:
        if _missing(folder):
            await _build(release, scratch, say)
            publish(scratch / "made", folder.parent)
    return folder


async def _build(release: str, scratch: Path, say: Say) -> None:
    """etcd is the one that this Kubernetes is tested with, which its module requires."""
    download = f"`stormgpu lab install kubernetes --version {release}`"
    go = sources.Go(scratch, say, f"Check the version and the network, or take the official binaries with {download}.")
    own = await go.describe(await go.download(_MODULE, f"v{release}"))
    # Its `replace` lines count only in its own tree. What they point to is published apart, under v0.
    staged = [f"replace {each.old.path} => {each.old.path} v0{release[1:]}" for each in own.replace]
    (scratch / "go.mod").write_text(
        "\n".join(["module lab", f"go {own.go}", f"require {_MODULE} v{release}", *staged, ""])
    )
    # Without these it calls itself v0.0.0, and takes no version's defaults.
    stamps = {"gitVersion": f"v{release}", "gitMajor": "1", "gitMinor": kubernetes.minor(release)}
    linked = [
        f"-X k8s.io/{base}/version.{key}={value}"
        for base in ("component-base", "client-go/pkg")
        for key, value in stamps.items()
    ]
    say(f"Building Kubernetes {release} and etcd from their Go modules. This takes about 15 minutes on 2 cores, once")
    say(f"{download} downloads the official binaries instead")
    await go.build(_PACKAGES, linked, scratch / "made" / "bin")


async def version(program: Path) -> str:
    try:
        done = await trio.run_process([program, "--version"], capture_stdout=True, capture_stderr=True, check=False)
    except OSError as error:
        raise ToolError(f"cannot run {program}: {error.strerror}") from error
    words = done.stdout.decode(errors="replace").partition("\n")[0].split()
    return words[-1] if words else "unknown"
