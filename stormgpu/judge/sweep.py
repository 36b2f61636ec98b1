"""A sweep's results, as `sweep.json` holds them, and which of its cells no other beats."""

import statistics
from pathlib import Path
from typing import Annotated

import msgspec

from stormgpu.errors import InputError
from stormgpu.judge.database import Database
from stormgpu.judge.measures import ALL, MEASURES, PARTIES, Measure, Samples
from stormgpu.judge.result import Verdict
from stormgpu.judge.significance import matters, scaled
from stormgpu.rundir.records import read_record

FILE = "sweep.json"
ALLOCATION = "allocation"
# From when the first job was due until the last had ended.
_ALLOCATION = """
    WITH span AS (SELECT min(due_s) AS a, max(coalesce(finished_s, end_s())) AS b FROM selected_jobs)
    SELECT (
        SELECT coalesce(sum(h.gpus * greatest(0, least(h.to_s, n.to_s, b) - greatest(h.from_s, n.from_s, a))), 0)
        FROM _holdings h JOIN node_states n USING (node) WHERE ready
    ) / nullif((
        SELECT sum(quantity * greatest(0, least(to_s, b) - greatest(from_s, a))) FROM node_offers WHERE resource = gpu()
    ), 0)
    FROM span
"""
FIGURES = MEASURES | {ALLOCATION: Measure("share", True, 0.02, _ALLOCATION)}
_OF_ALL = ALLOCATION, "goodput", "preemptions", "slowest recovery"

Folder = Annotated[str, msgspec.Meta(pattern=r"\Acell-[0-9a-f]{8}\Z")]


class Outcome(msgspec.Struct, kw_only=True):
    verdict: Verdict
    reason: str = ""
    samples: Samples = {}
    # Why its figures cannot be trusted.
    doubts: list[str] = []
    real_s: float = 0.0
    duration_s: float = 0.0
    # An error ended it, and whether that was the user's.
    error: bool = False
    bad_input: bool = False

    @property
    def tenants(self) -> list[str]:
        return [who for who in self.samples if who.startswith("tenant ")]

    @property
    def settled(self) -> bool:
        """If not, it is run again on resuming."""
        return not (self.error or self.doubts)

    def means(self) -> dict[tuple[str, str], float]:
        """The figures by which it can beat another."""
        return {
            (who, name): statistics.fmean(found)
            for who, figures in self.samples.items()
            for name, found in figures.items()
            if name in FIGURES and found and (name in _OF_ALL if who == ALL else who.startswith(PARTIES))
        }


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
        """The folders of those that passed, and that no other which passed beats, or seems to."""
        done = ((cell.folder, self.outcomes.get(cell.folder)) for cell in self.cells)
        means = {folder: outcome.means() for folder, outcome in done if outcome and outcome.verdict == "pass"}
        return {
            folder
            for folder, own in means.items()
            if self.outcomes[folder].settled and not any(_beats(other, own) for other in means.values())
        }


def _beats(one: dict[tuple[str, str], float], other: dict[tuple[str, str], float]) -> bool:
    """It is better in some figure and worse in none, by what matters. Its small losses do not add up to its gain."""
    if {who for who, _ in other} - {who for who, _ in one}:
        return False
    gains = {
        key: scaled(FIGURES[key[1]], other[key]) - scaled(FIGURES[key[1]], one[key])
        for key in other.keys() & one.keys()
    }
    large = [gain for key, gain in gains.items() if matters(FIGURES[key[1]], other[key], one[key])]
    return bool(large) and min(large) > 0 and sum(gains.values()) > 0


def measure_allocation(db: Database, samples: Samples) -> None:
    [(share,)] = db.sql.execute(_ALLOCATION).fetchall()
    if share is not None:
        samples.setdefault(ALL, {}).setdefault(ALLOCATION, []).append(float(share))


def read_sweep(folder: Path) -> Sweep | None:
    try:
        return msgspec.json.decode(read_record(folder / FILE), type=Sweep)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{folder / FILE} is damaged, or not stormgpu's: {error}", "Give another folder.") from error
