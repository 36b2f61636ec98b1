"""Child processes that cannot outlive us."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil
import trio

from stormgpu import clock
from stormgpu.errors import ToolError
from stormgpu.lab import vdso

# Asks the kernel for SIGKILL when the parent dies, which ends a stopped process too, and then becomes the program.
# A preexec_fn could do the same, but is unsafe in a process that has threads.
_TIE = """
import ctypes, os, signal, sys
ctypes.CDLL(None).prctl(1, signal.SIGKILL)
if os.getppid() == int(sys.argv[1]):
    {first}
    os.execv(sys.argv[2], sys.argv[2:])
"""

# Its standard input ends when we do, however that happens. Dying programs may still be writing, hence the retries.
_JANITOR = """
import os, shutil, sys, time
sys.stdin.read()
for _ in range(50):
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    if not os.path.exists(sys.argv[1]):
        break
    time.sleep(0.1)
"""

_POLL_S = 0.05
SHUTDOWN_GRACE_S = 30


def tied_to_us(command: Sequence[str], first: str = "") -> list[str]:
    """`command`, made to die with this process. Start it from the main thread: the kernel watches the thread."""
    return [sys.executable, "-ISc", _TIE.format(first=first), str(os.getpid()), *command]


def spawn(command: Sequence[str], *, on_clock: bool, **options: Any) -> "subprocess.Popen[bytes]":
    """Tied to us, and in a session of its own, which keeps the terminal's Ctrl-C away from it."""
    first, descriptors = (vdso.TRACE_ME, [clock.shared()]) if on_clock else ("", [])
    child = subprocess.Popen(tied_to_us(command, first), pass_fds=descriptors, start_new_session=True, **options)
    if on_clock:
        try:
            vdso.put_on_clock(child.pid, clock.shared())
        except BaseException:
            with child:
                child.kill()
            raise
    return child


@contextlib.contextmanager
def private_folder(parent: Path | None) -> Iterator[Path]:
    """A folder that only this user can read, removed even if we are killed."""
    folder = tempfile.mkdtemp(prefix="stormgpu-lab-", dir=parent)
    with subprocess.Popen(
        [sys.executable, "-ISc", _JANITOR, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ):
        yield Path(folder)


def log_tail(log: Path, lines: int = 15) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 8192))
        tail = file.read().decode(errors="replace").splitlines()[-lines:]
    return "\n".join([f"The end of {log}:", *(f"  {line[:300]}" for line in tail)])


class Process:
    """One replica of a component."""

    def __init__(self, component: str, index: int, logs: Path, *, on_clock: bool = False) -> None:
        self.component, self._on_clock = component, on_clock
        self.name = f"{component}-{index}"
        self.log = logs / f"{self.name}.log"
        # While a fault holds it down, nothing restarts it.
        self.holds = 0
        # How many faults keep it stopped.
        self.freezes = 0
        # What it is next started with.
        self.command: Sequence[str] = ()
        self.env: Mapping[str, str] = {}
        self._child: subprocess.Popen[bytes] | None = None
        self._log_start = 0

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child and self._child.poll() is None else None

    @property
    def frozen(self) -> bool:
        try:
            return (pid := self.pid) is not None and psutil.Process(pid).status() == psutil.STATUS_STOPPED
        except psutil.Error:
            return False

    def has_logged(self, words: bytes) -> bool:
        """Whether it runs, and has said that, in any letter case, since it was last started."""
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            return any(words in line.lower() for line in log) and bool(self.pid)

    def start(self) -> None:
        """Starts it, unless it runs or is held down."""
        if self.pid or self.holds:
            return
        try:
            with self.log.open("ab") as log:
                self._log_start = log.tell()
                self._child = spawn(
                    self.command,
                    on_clock=self._on_clock,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=self.env,
                )
        except OSError as error:
            raise ToolError(f"cannot start {self.name}: {error}") from error

    def signal(self, number: signal.Signals) -> None:
        if pid := self.pid:
            os.killpg(pid, number)

    def stop(self) -> None:
        self.signal(signal.SIGKILL)
        if self._child:
            self._child.wait()

    async def shut_down(self) -> None:
        """As a kubelet does it, with the usual grace period."""
        self.signal(signal.SIGTERM)
        with trio.move_on_after(SHUTDOWN_GRACE_S):
            while self.pid:
                await trio.sleep(_POLL_S)
        self.stop()

    def raise_if_dead(self) -> None:
        if self._child and not self.pid:
            raise ToolError(f"{self.name} exited with status {self._child.returncode}. {log_tail(self.log)}")

    async def supervise(self, restart_delay_s: float, exited: Callable[["Process", int], None]) -> None:
        """Restarts it whenever it exits, as a Deployment would."""
        while True:
            child = self._child
            assert child
            while child.poll() is None:
                await clock.doze(_POLL_S)
            exited(self, child.returncode)
            restart_at = trio.current_time() + restart_delay_s
            while self._child is child:
                await clock.doze(_POLL_S)
                if trio.current_time() >= restart_at:
                    self.start()
