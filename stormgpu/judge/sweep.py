"""A sweep's results, as `sweep.json` holds them, and which of its cells no other beats."""

import statistics
from pathlib import Path
from typing import Annotated

import msgspec

from stormgpu.errors import InputError
from stormgpu.judge.database import Database
from stormgpu.judge.measures import ALL, MEASURES, Measure, Samples
from stormgpu.judge.significance import matters, scaled
from stormgpu.rundir.records import read_record

FILE = "sweep.json"
ALLOCATION = "allocation"
# From when the first job was due until the last had ended.
_ALLOCATION = """
    WITH span AS (SELECT min(due_s) AS a, max(coalesce(finished_s, end_s())) AS b FROM selected_jobs)
    SELECT (SELECT sum(gpus * greatest(0, least(to_s, b) - greatest(from_s, a))) FROM allocation)
        / nullif((SELECT sum(gpus * greatest(0, least(to_s, b) - greatest(from_s, a))) FROM node_states WHERE ready), 0)
    FROM span
"""
FIGURES = MEASURES | {ALLOCATION: Measure("share", True, 0.02, _ALLOCATION)}
_OF_ALL = ALLOCATION, "goodput", "preemptions"
_OF_EACH_TENANT = "wait p50", "wait p95", "jobs never started", "jobs never resumed", "jobs failed"

Folder = Annotated[str, msgspec.Meta(pattern=r"\Acell-[0-9a-f]{8}\Z")]


class Outcome(msgspec.Struct, kw_only=True):
    verdict: str
    reason: str = ""
    samples: Samples = {}
    # Why its figures cannot be trusted.
    doubts: list[str] = []
    real_s: float = 0.0
    duration_s: float = 0.0
    # An error ended it, so it is run again on resuming.
    error: bool = False

    @property
    def tenants(self) -> list[str]:
        return [who for who in self.samples if who.startswith("tenant ")]

    @property
    def counts(self) -> bool:
        return self.verdict == "pass" and not self.doubts

    def means(self) -> dict[tuple[str, str], float]:
        """The figures by which it can beat another."""
        keys = [*((ALL, name) for name in _OF_ALL), *((who, name) for who in self.tenants for name in _OF_EACH_TENANT)]
        return {(who, name): statistics.fmean(found) for who, name in keys if (found := self.samples[who].get(name))}


class SweepCell(msgspec.Struct):
    # Named after a digest of all that is run.
    folder: Folder
    values: dict[str, str]


class Sweep(msgspec.Struct, kw_only=True):
    profile: str = ""
    cells: list[SweepCell] = []
    # Also of cells that an earlier grid had.
    outcomes: dict[Folder, Outcome] = {}

    def unbeaten(self) -> set[str]:
        """The folders of those that passed, and that no other which passed beats."""
        done = ((cell.folder, self.outcomes.get(cell.folder)) for cell in self.cells)
        means = {folder: outcome.means() for folder, outcome in done if outcome and outcome.counts}
        return {folder for folder, own in means.items() if not any(_beats(other, own) for other in means.values())}


def _beats(one: dict[tuple[str, str], float], other: dict[tuple[str, str], float]) -> bool:
    """It is better in some figure and worse in none, by what matters. Its small losses do not add up to its gain."""
    if other.keys() - one.keys():
        return False
    gains = {key: scaled(FIGURES[key[1]], other[key]) - scaled(FIGURES[key[1]], one[key]) for key in other}
    large = [gain for key, gain in gains.items() if matters(FIGURES[key[1]], other[key], one[key])]
    return bool(large) and min(large) > 0 and sum(gains.values()) > 0


def measure_allocation(db: Database, samples: Samples) -> None:
    [(share,)] = db.sql.execute(_ALLOCATION).fetchall()
    if share is not None:
        samples[ALL].setdefault(ALLOCATION, []).append(float(share))


def read_sweep(folder: Path) -> Sweep | None:
    try:
        return msgspec.json.decode(read_record(folder / FILE), type=Sweep)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{folder / FILE} is damaged, or not stormgpu's: {error}", "Give another folder.") from error
