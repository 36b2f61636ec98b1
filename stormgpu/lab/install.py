"""The control plane's programs: from conda-forge into the user's cache, or from a folder of theirs."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import filelock
import platformdirs
import trio

from stormgpu.errors import InputError, ToolError
from stormgpu.lab.process import tied_to_us
from stormgpu.spec.profile import LabSettings

ETCD_VERSION = "3.4.16"
PROGRAMS = {
    "etcd": "etcd",
    "apiserver": "kube-apiserver",
    "controller-manager": "kube-controller-manager",
    "scheduler": "kube-scheduler",
}


def cache_dir() -> Path:
    return Path(os.environ.get("STORMGPU_CACHE") or platformdirs.user_cache_dir("stormgpu")).absolute()


async def binaries(settings: LabSettings, say: Callable[[str], None]) -> Path:
    """The folder that holds PROGRAMS, installed first if need be."""
    if sys.platform != "linux":
        raise ToolError("the lab needs Linux", "`plan`, `check` and `sql` work here; run the lab in a Linux VM.")
    if settings.binaries:
        folder = Path(settings.binaries)
        if missing := [name for name in PROGRAMS.values() if not shutil.which(name, path=folder)]:
            raise InputError(
                f"lab.binaries: {folder} has no executable {', '.join(missing)}",
                "Put all four programs there, or leave lab.binaries out to have them installed.",
            )
        return folder
    prefix = cache_dir() / f"kubernetes-{settings.kubernetes}-etcd-{ETCD_VERSION}"
    try:
        if not _complete(prefix):
            await _install(prefix, settings.kubernetes, say)
    except OSError as error:
        raise ToolError(f"cannot install into {prefix}: {error}", "Set STORMGPU_CACHE to a writable folder.") from error
    return prefix / "bin"


async def version(program: Path) -> str:
    try:
        done = await trio.run_process([program, "--version"], capture_stdout=True, capture_stderr=True, check=False)
    except OSError as error:
        raise ToolError(f"cannot run {program}: {error.strerror}") from error
    words = done.stdout.decode(errors="replace").partition("\n")[0].split()
    return words[-1] if words else "unknown"


def _complete(prefix: Path) -> bool:
    return all((prefix / "bin" / name).exists() for name in PROGRAMS.values())


async def _install(prefix: Path, kubernetes: str, say: Callable[[str], None]) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(f"{prefix}.lock")
    if not _acquire(lock):
        say("Waiting for another stormgpu to finish installing")
        while not _acquire(lock):
            await trio.sleep(0.2)
    # Everything happens in `partial`, and only a rename makes it count, so an interrupted install is redone whole.
    partial = Path(f"{prefix}.partial")
    try:
        if _complete(prefix):
            return
        say(f"Installing Kubernetes {kubernetes} and etcd {ETCD_VERSION} from conda-forge into {prefix.parent}")
        for stale in (partial, prefix):
            shutil.rmtree(stale, ignore_errors=True)
        await _download(partial, [f"kubernetes-server={kubernetes}", f"etcd=={ETCD_VERSION}"], say)
        (partial / "prefix").rename(prefix)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        lock.release()


def _acquire(lock: filelock.BaseFileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return False
    return True


async def _download(folder: Path, specs: list[str], say: Callable[[str], None]) -> None:
    """Runs rattler in a process of its own: it needs asyncio, and a thread could not be interrupted."""
    command = tied_to_us([sys.executable, "-P", "-m", "stormgpu.lab.conda", str(folder), *specs])
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True) as child:
        assert child.stdout
        output = b""
        try:
            async with trio.lowlevel.FdStream(os.dup(child.stdout.fileno())) as stream:
                async for data in stream:
                    output += data
                    for line in data.decode(errors="replace").splitlines():
                        if line.startswith("> "):
                            say(line[2:])
        except BaseException:
            child.kill()
            raise
    if child.returncode:
        problem = "\n".join(line for line in output.decode(errors="replace").splitlines() if not line.startswith("> "))
        raise ToolError(
            f"cannot install {' and '.join(specs)}: {problem.strip()}",
            "Check lab.kubernetes and the network, or point lab.binaries at a folder with the programs.",
        )
