"""The logs of a run's programs, which can quote what the profile gave them."""

import contextlib
import re
from collections.abc import AsyncIterator
from pathlib import Path

import trio

from stormgpu import clock
from stormgpu.lab.process import private_folder
from stormgpu.rundir.directory import RunDir

_COPY_EVERY_S = 0.5
# At high verbosity they dump whole objects, cut off anywhere or in hexadecimal, where no secret can be found again.
_DUMPS = re.compile(r"^(?:\t[0-9a-f]{8}  .*|.*(?:Request|Response) Body.*)\n", re.MULTILINE)


@contextlib.asynccontextmanager
async def log_folder(run: RunDir) -> AsyncIterator[Path]:
    """Where they write. If the profile has secrets, that is a private folder, whose lines are redacted into the run."""
    if not run.redact.has_secrets:
        yield run.logs
        return
    copied: dict[Path, int] = {}

    def copy() -> None:
        for log in folder.iterdir():
            # A full disk ends the run through its capture, and the run is still judged.
            with (
                contextlib.suppress(OSError),
                log.open("rb") as source,
                (run.logs / log.name).open("a", encoding="utf-8") as target,
            ):
                source.seek(copied.get(log, 0))
                lines, end, _ = source.read().rpartition(b"\n")
                copied[log] = copied.get(log, 0) + len(lines + end)
                target.write(run.redact(_DUMPS.sub("", (lines + end).decode(errors="replace"))))

    async def keep_copied() -> None:
        while True:
            await clock.rest(_COPY_EVERY_S)
            copy()

    with private_folder(None) as folder:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(keep_copied)
                yield folder
                nursery.cancel_scope.cancel()
        finally:
            copy()
