"""Installs conda-forge packages: `python -m stormgpu.lab.conda FOLDER SPEC...`. Lines of progress start with `> `."""

import asyncio
import os
import sys
from pathlib import Path

import rattler
from rattler.install.installer import InstallerReporter

from stormgpu.lab.cache import say_to_parent


class _Progress(InstallerReporter):
    def __init__(self, total_bytes: int) -> None:
        self._total = max(total_bytes, 1)
        self._bytes: dict[int, int] = {}
        self._fifths = 0

    def on_download_start(self, cache_entry: int) -> int:
        self._bytes[len(self._bytes)] = 0
        return len(self._bytes) - 1

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        self._bytes[download_idx] = progress
        done = sum(self._bytes.values())
        if (fifths := 5 * done // self._total) > self._fifths:
            self._fifths = fifths
            say_to_parent(f"Downloaded {done / 1e6:.0f} of {self._total / 1e6:.0f} MB")


async def _install(folder: Path, specs: list[str]) -> None:
    gateway = rattler.Gateway(cache_dir=folder / "index")
    records = await rattler.solve(["conda-forge"], specs, gateway, virtual_packages=rattler.VirtualPackage.detect())
    progress = _Progress(sum(record.size or 0 for record in records))  # type: ignore[abstract]
    await rattler.install(records, folder / "prefix", folder / "packages", show_progress=False, reporter=progress)


if __name__ == "__main__":
    try:
        asyncio.run(_install(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:  # rattler's errors share no base class.
        sys.exit(str(error))
    # rattler's threads can crash an interpreter that is shutting down, and all is written by now.
    os._exit(0)
