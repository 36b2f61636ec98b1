"""Our end of the sampler's process."""

import contextlib
import os
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from pathlib import Path

import trio


def node_name() -> str:
    return os.environ.get("NODE_NAME") or socket.gethostname()


@contextlib.asynccontextmanager
async def open_sampler(rate: float, node: str, proc: Path) -> AsyncIterator[trio.abc.ReceiveStream]:
    """Its frames. If we die, it does at its next write."""
    command = [sys.executable, "-P", "-m", "stormgpu.capture.gpus.sampler", str(rate), node, str(proc)]
    child = await trio.lowlevel.open_process(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True
    )
    assert child.stdout
    try:
        async with child.stdout:
            yield child.stdout
    finally:
        child.kill()
        # Not even SIGKILL ends a process that is stuck in the driver.
        with trio.move_on_after(1, shield=True):
            await child.wait()
