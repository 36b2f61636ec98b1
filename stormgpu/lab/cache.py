"""The user's cache of programs. A folder in it is either whole or absent."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from pathlib import Path

import filelock
import platformdirs
import trio

from stormgpu.errors import ToolError
from stormgpu.lab.process import tied_to_us

Say = Callable[[str], None]


def say_to_parent(text: str) -> None:
    """A child process's line of progress."""
    os.write(1, f"> {text}\n".encode())


def cache_dir() -> Path:
    return Path(os.environ.get("STORMGPU_CACHE") or platformdirs.user_cache_dir("stormgpu")).absolute()


@contextlib.asynccontextmanager
async def workshop(folder: Path, say: Say) -> AsyncIterator[Path]:
    """Holds the lock on `folder`, and gives an empty scratch folder beside it, to be renamed in by `publish`."""
    scratch = Path(f"{folder}.partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(f"{folder}.lock")
        if not _acquire(lock):
            say("Waiting for another stormgpu to finish installing")
            while not _acquire(lock):
                await trio.sleep(0.2)
        try:
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            lock.release()
    except OSError as error:
        raise ToolError(f"cannot install into {folder}: {error}", "Set STORMGPU_CACHE to a writable folder.") from error


def publish(made: Path, folder: Path) -> None:
    if folder.exists():
        folder.rename(made.with_name("replaced"))
    made.rename(folder)


def _acquire(lock: filelock.BaseFileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        return False
    return True


async def run_tool(
    command: Sequence[str | Path],
    say: Say,
    failure: str,
    hint: str,
    env: Mapping[str, str] | None = None,
    hear: Say | None = None,
) -> str:
    """Returns its output. Lines that start with `> ` are progress, and `hear` is given the others as they come."""
    with subprocess.Popen(
        tied_to_us([str(word) for word in command]),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, **(env or {})},
        start_new_session=True,
    ) as child:
        assert child.stdout
        output = b""
        try:
            async with trio.lowlevel.FdStream(os.dup(child.stdout.fileno())) as stream:
                async for data in stream:
                    output += data
                    for line in data.decode(errors="replace").splitlines():
                        if line.startswith("> "):
                            say(line[2:])
                        elif hear:
                            hear(line)
        except BaseException:
            os.killpg(child.pid, signal.SIGKILL)
            raise
    lines = [line for line in output.decode(errors="replace").splitlines() if not line.startswith("> ")]
    if child.returncode:
        raise ToolError(f"{failure}: " + "\n".join(lines[-15:]).strip(), hint)
    return "\n".join(lines)


async def conda_programs(name: str, specs: list[str], programs: Iterable[str], say: Say, hint: str) -> Path:
    """The folder that holds `programs`, installed from conda-forge first if need be."""
    prefix = cache_dir() / name
    wanted = [prefix / "bin" / program for program in programs]
    if not all(map(os.path.exists, wanted)):
        async with workshop(prefix, say) as scratch:
            if not all(map(os.path.exists, wanted)):
                what = " and ".join(specs)
                say(f"Installing {what} from conda-forge into {prefix.parent}")
                # rattler needs asyncio, and a thread could not be interrupted.
                command = [sys.executable, "-P", "-m", "stormgpu.lab.conda", str(scratch), *specs]
                await run_tool(command, say, f"cannot install {what}", hint)
                publish(scratch / "prefix", prefix)
    return prefix / "bin"
