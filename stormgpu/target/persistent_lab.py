"""The lab that `lab up` leaves running: a keeper process that holds a cluster open, and the way to find it.

The keeper holds a lock for as long as it lives, so a state file without a lock is known to be stale.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import filelock
import msgspec
import trio
from msgspec.structs import replace

from stormgpu.errors import InputError, StormError, ToolError, first_cause
from stormgpu.lab.cache import cache_dir, say_to_parent
from stormgpu.lab.process import log_tail
from stormgpu.plan.build import make_plan
from stormgpu.rundir.directory import replace_file
from stormgpu.schedulers.registry import adapter_for
from stormgpu.spec.profile import Profile
from stormgpu.target.own_lab import open_cluster

_STOP_TIMEOUT_S = 30


class LabState(msgspec.Struct, kw_only=True):
    """Until the lab is ready, only `pid` is known."""

    pid: int
    kubeconfig: str = ""
    kubernetes: str = ""
    processes: list[str] = []
    nodes: int = 0
    gpus: int = 0
    logs: str = ""


def _folder() -> Path:
    return cache_dir() / "lab"


def _lock() -> filelock.BaseFileLock:
    return filelock.FileLock(cache_dir() / "lab.lock")


def status() -> LabState | None:
    try:
        state = msgspec.json.decode((_folder() / "state.json").read_bytes(), type=LabState)
        with _lock().acquire(blocking=False):
            return None
    except filelock.Timeout:
        return state
    except (OSError, msgspec.DecodeError):
        return None


def up(profile: Profile, say: Callable[[str], None]) -> LabState:
    if status():
        raise InputError("a lab is already up", "See it with `stormgpu lab status`; end it with `stormgpu lab down`.")
    command = [sys.executable, "-P", "-m", "stormgpu.target.persistent_lab"]
    pipe = subprocess.PIPE
    keeper = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, start_new_session=True)
    assert keeper.stdin and keeper.stdout
    problem = []
    try:
        with keeper.stdin:
            keeper.stdin.write(msgspec.json.encode(profile))
        with keeper.stdout:
            for line in keeper.stdout:
                text = line.decode(errors="replace").rstrip()
                if text.startswith("> "):
                    say(text[2:])
                else:
                    problem.append(text)
    except BaseException:
        keeper.terminate()
        keeper.wait()
        raise
    if not problem and (state := status()) and state.kubeconfig:
        return state
    keeper.wait()
    log = _folder() / "logs" / "keeper.log"
    raise ToolError("\n".join(problem) or f"the lab stopped as it started. {log_tail(log) if log.exists() else ''}")


def down() -> bool:
    """Whether there was a lab to stop."""
    if not (state := status()):
        return False
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.kill(state.pid, number)
        give_up = time.monotonic() + _STOP_TIMEOUT_S
        while time.monotonic() < give_up:
            if not status():
                return True
            time.sleep(0.05)
    raise ToolError(f"the lab's keeper, process {state.pid}, will not stop")


async def _keep(profile: Profile) -> None:
    plan, logs, state_file = (
        make_plan(replace(profile, lab=replace(profile.lab, clock="real"))),
        _folder() / "logs",
        _folder() / "state.json",
    )
    shutil.rmtree(_folder(), ignore_errors=True)
    logs.mkdir(parents=True)
    replace_file(state_file, msgspec.json.encode(LabState(pid=os.getpid())))
    async with open_cluster(adapter_for(plan, "lab"), logs, say_to_parent) as cluster:
        assert cluster.lab
        state = LabState(
            pid=os.getpid(),
            kubeconfig=cluster.lab.kubeconfig,
            kubernetes=cluster.components["apiserver"].version,
            processes=[process.name for replicas in cluster.lab.processes.values() for process in replicas],
            nodes=len(plan.nodes),
            gpus=sum(node.gpus for node in plan.nodes),
            logs=str(logs),
        )
        replace_file(state_file, msgspec.json.encode(state))
        # Closing the pipe tells `up` that the lab is ready.
        with (logs / "keeper.log").open("ab") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        await trio.sleep_forever()


async def _keep_until_told(profile: Profile) -> None:
    with trio.open_signal_receiver(signal.SIGTERM) as signals:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(_keep, profile)
            await anext(signals)
            nursery.cancel_scope.cancel()


if __name__ == "__main__":
    try:
        with _lock().acquire(timeout=1):
            trio.run(_keep_until_told, msgspec.json.decode(sys.stdin.buffer.read(), type=Profile))
    except filelock.Timeout:
        sys.exit("another lab is starting")
    except Exception as error:
        cause = first_cause(error)
        sys.exit(f"{cause} {cause.hint}" if isinstance(cause, StormError) else str(cause))
