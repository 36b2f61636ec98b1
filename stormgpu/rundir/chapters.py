"""A recording is a row of sources, its chapters. Each begins with the state of the cluster, so older ones can go."""

import shutil

from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.manifest import Manifest, Source

_PER_RETENTION = 8
_SHORTEST_S, _LONGEST_S = 1.0, 3600.0


def length_s(retain_s: float | None) -> float:
    return max(_SHORTEST_S, min(_LONGEST_S, (retain_s or float("inf")) / _PER_RETENTION))


def next_name(run: RunDir, manifest: Manifest) -> str:
    """A recorder that was killed may have left a folder that the manifest never named."""
    taken = [*manifest.sources, *(folder.name for folder in run.capture.glob("chapter-*"))]
    return f"chapter-{max((int(name.partition('-')[2]) for name in taken), default=0) + 1:08}"


def expire(run: RunDir, manifest: Manifest, before_s: float) -> None:
    """A chapter leaves the manifest now and the disk next time, so that a query that is under way can finish."""
    for folder in run.capture.glob("chapter-*"):
        if folder.name not in manifest.sources:
            shutil.rmtree(folder, ignore_errors=True)
    manifest.sources = covering(manifest, before_s, float("inf"))


def covering(manifest: Manifest, from_s: float, to_s: float) -> dict[str, Source]:
    """The chapters that it takes to tell of a stretch."""
    chapters = list(manifest.sources.items())
    first = max((index for index, (_, each) in enumerate(chapters) if each.from_s <= from_s), default=0)
    # The list with which a chapter begins after a restart comes just before its `from_s`, and its gap before that.
    last = next((index for index, (_, each) in enumerate(chapters) if each.from_s > to_s), len(chapters))
    return dict(chapters[first : last + 1])
