"""The control plane's programs: from conda-forge into the user's cache, or from a folder of theirs."""

import shutil
import sys
from pathlib import Path

import trio

from stormgpu.errors import InputError, ToolError
from stormgpu.lab.cache import Say, conda_programs
from stormgpu.spec.profile import LabSettings

ETCD_VERSION = "3.4.16"
PROGRAMS = {
    "etcd": "etcd",
    "apiserver": "kube-apiserver",
    "controller-manager": "kube-controller-manager",
    "kube-scheduler": "kube-scheduler",
}


def require_linux() -> None:
    if sys.platform != "linux":
        raise ToolError("the lab needs Linux", "`plan`, `check` and `sql` work here; run the lab in a Linux VM.")


async def binaries(settings: LabSettings, say: Say) -> Path:
    """The folder that holds PROGRAMS, installed first if need be."""
    require_linux()
    if settings.binaries:
        folder = Path(settings.binaries)
        if missing := [name for name in PROGRAMS.values() if not shutil.which(name, path=folder)]:
            raise InputError(
                f"lab.binaries: {folder} has no executable {', '.join(missing)}",
                "Put all four programs there, or leave lab.binaries out to have them installed.",
            )
        return folder
    return await conda_programs(
        f"kubernetes-{settings.kubernetes}-etcd-{ETCD_VERSION}",
        [f"kubernetes-server={settings.kubernetes}", f"etcd=={ETCD_VERSION}"],
        PROGRAMS.values(),
        say,
        "Check lab.kubernetes and the network, or point lab.binaries at a folder with the programs.",
    )


async def version(program: Path) -> str:
    try:
        done = await trio.run_process([program, "--version"], capture_stdout=True, capture_stderr=True, check=False)
    except OSError as error:
        raise ToolError(f"cannot run {program}: {error.strerror}") from error
    words = done.stdout.decode(errors="replace").partition("\n")[0].split()
    return words[-1] if words else "unknown"
