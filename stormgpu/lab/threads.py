"""What the threads of a process are waiting for, as the kernel tells its parent."""

import contextlib
import ctypes
import math
import os
import signal
import time
from typing import NamedTuple

# x86-64's numbers. Any other call may be work, such as a write to a disk.
_POLLS = b"232", b"281"  # epoll_wait, epoll_pwait
_FUTEX, _NANOSLEEP, _TGKILL = b"202", b"35", 234
_NO_TIMEOUT = 0xFFFFFFFF
_libc = ctypes.CDLL(None)


class Sleep(NamedTuple):
    # The threads whose wait has a timeout, which the kernel counts in real time.
    timed: list[int]
    # That of its poller, which in Go is the time to the program's next timer.
    timeout_s: float


class Threads:
    """Once the process is gone, these raise OSError."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._calls: dict[str, int] = {}

    def cpu_ns(self) -> int:
        # As clock_getcpuclockid makes it.
        return time.clock_gettime_ns(~self._pid << 3 | 2)

    def sleep(self) -> Sleep | None:
        """None if any is at work, or may have some waiting because it is stopped."""
        if os.waitid(os.P_PID, self._pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT):
            return None
        pollers, others, timeout_s = [], [], math.inf
        for thread in os.listdir(f"/proc/{self._pid}/task"):  # noqa: PTH208, since this runs at every step
            if thread not in self._calls:
                self._calls[thread] = os.open(f"/proc/{self._pid}/task/{thread}/syscall", os.O_RDONLY)
            call, *arguments = os.pread(self._calls[thread], 256, 0).split()
            if call in _POLLS:
                if (timeout_ms := int(arguments[3], 16) & _NO_TIMEOUT) != _NO_TIMEOUT:
                    pollers.append(int(thread))
                    timeout_s = min(timeout_s, timeout_ms / 1000)
            elif call == _FUTEX:
                if arguments[3] != b"0x0":
                    others.append(int(thread))
            elif call != _NANOSLEEP:
                return None
        # Before Go 1.14, timers slept on futexes. Since then only the runtime's monitor does, which can sleep on.
        return Sleep(pollers or others, timeout_s)

    def wake(self, threads: list[int]) -> None:
        """They look at the clock again. Go keeps this signal for itself, so the program sees nothing."""
        for thread in threads:
            _libc.syscall(_TGKILL, self._pid, thread, signal.SIGURG)

    def close(self) -> None:
        while self._calls:
            with contextlib.suppress(OSError):
                os.close(self._calls.popitem()[1])
