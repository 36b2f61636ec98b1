"""suite.json: the verdicts of scenarios on named targets."""

from collections import Counter
from pathlib import Path
from typing import Literal, get_args

import msgspec
from msgspec.structs import replace

from stormgpu.errors import InputError
from stormgpu.judge.result import Verdict
from stormgpu.spec.scenario import CATEGORIES, LEVELS, Rating

FILE = "suite.json"
FORMAT = 1

CellVerdict = Verdict | Literal["unsupported"]


class Figure(msgspec.Struct, frozen=True):
    check: str
    verdict: Verdict
    measured: str
    limit: str


class Cell(msgspec.Struct, kw_only=True):
    scenario: str
    scheduler: str
    column: str
    verdict: CellVerdict
    reason: str = ""
    # The run directory, in full and from the suite's folder. The second still holds once that has been moved.
    run: str | None = None
    folder: str | None = None
    # The one figure that says most, and those of all the scenario's checks.
    headline: str = ""
    figures: list[Figure] = []
    # What of the scenario the scheduler could not express.
    caveats: list[str] = []
    # Of the scenario as it was run.
    digest: str = ""
    # An error or the cluster's state kept it from running to its end, so it is tried again.
    unfinished: bool = False
    error: bool = False
    # What it took in real time, with its lab's start and its judging; and how long its runs lasted in the cluster's.
    seconds: float = 0.0
    duration_s: float = 0.0


class Column(msgspec.Struct, kw_only=True):
    name: str
    scheduler: str
    # None is the lab.
    context: str | None = None
    # The options that change what is run.
    settings: list[str] = []
    versions: dict[str, str] = {}
    # None until something has run.
    simulated_nodes: bool | None = None


class Row(msgspec.Struct, kw_only=True):
    id: str
    name: str
    category: str
    level: str
    requirement: str
    # A team's own id of the requirement.
    requirement_id: str | None = None


class Matrix(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    cells: list[Cell] = []
    columns: list[Column] = []
    scenarios: list[Row] = []
    # From the last file of levels.
    ratings: dict[str, Rating] = {}
    # By column and level, the count of each verdict, and of all scenarios as `of`.
    scores: dict[str, dict[str, dict[str, int]]] = {}

    def cell(self, scenario: str, column: str) -> Cell | None:
        return next((each for each in self.cells if (each.scenario, each.column) == (scenario, column)), None)

    def put(self, cell: Cell) -> None:
        self.cells = [
            *(each for each in self.cells if (each.scenario, each.column) != (cell.scenario, cell.column)),
            cell,
        ]

    def add_row(self, row: Row) -> None:
        self.scenarios = sorted([*(each for each in self.scenarios if each.id != row.id), row], key=place)

    def add_column(self, new: Column) -> Column:
        """Results of two different targets are never mixed under one name."""
        old = next((each for each in self.columns if each.name == new.name), None)
        if not old or not any(cell.column == old.name and not cell.unfinished for cell in self.cells):
            self.columns = [new if each is old else each for each in self.columns] + [new] * (not old)
            return new
        differing = [key for key in ("scheduler", "context", "settings") if getattr(old, key) != getattr(new, key)]
        differing += [f"version of {key}" for key, each in new.versions.items() if old.versions.get(key, each) != each]
        if differing:
            raise InputError(
                f"there is a column {new.name} already, with other {' and '.join(differing)}",
                "Give this one a --name of its own, or use another --out.",
            )
        old.versions |= new.versions
        old.simulated_nodes = old.simulated_nodes if new.simulated_nodes is None else new.simulated_nodes
        return old

    def merge(self, other: "Matrix", name: str | None = None) -> None:
        """With `name`, the other's columns are called after it. No verdict replaces a different one."""
        names = {each.name: f"{name}/{each.name}" if name else each.name for each in other.columns}
        for column in other.columns:
            self.add_column(replace(column, name=names[column.name]))
        for row in other.scenarios:
            self.add_row(row)
        self.ratings = other.ratings | self.ratings
        for cell in (replace(each, column=names[each.column]) for each in other.cells):
            if not (old := self.cell(cell.scenario, cell.column)) or old.unfinished:
                self.put(cell)
            elif not cell.unfinished and old.verdict != cell.verdict:
                raise InputError(
                    f"{cell.scenario} on {cell.column} is {old.verdict} in one suite and {cell.verdict} in the other",
                    "Merge the second by itself, with a --name for its columns.",
                )

    def score(self) -> None:
        levels = {row.id: row.level for row in self.scenarios}
        rows, columns = list(levels), [column.name for column in self.columns]
        self.cells.sort(key=lambda cell: (rows.index(cell.scenario), columns.index(cell.column)))
        counts = Counter[tuple[str, str, str]](
            (cell.column, levels[cell.scenario], cell.verdict) for cell in self.cells
        )
        self.scores = {
            name: {
                level: {verdict: counts[name, level, verdict] for verdict in (*get_args(Verdict), "unsupported")}
                | {"of": list(levels.values()).count(level)}
                for level in LEVELS
            }
            for name in columns
        }


def place(row: Row) -> tuple[int, str, int, str]:
    known = CATEGORIES.index(row.category) if row.category in CATEGORIES else len(CATEGORIES)
    return known, row.category, LEVELS.index(row.level), row.id


def read_matrix(folder: Path) -> Matrix:
    path = folder / FILE
    try:
        matrix = msgspec.json.decode(path.read_bytes(), type=Matrix)
    except OSError as error:
        raise InputError(f"{folder} holds no suite: cannot read {FILE} ({error.strerror})") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is damaged, or not stormgpu's: {error}") from error
    if matrix.format > FORMAT:
        raise InputError(f"{path} has format {matrix.format}, and this stormgpu reads up to {FORMAT}", "Upgrade it.")
    rows, columns = {row.id for row in matrix.scenarios}, {column.name for column in matrix.columns}
    for cell in matrix.cells:
        if (
            any(row.level not in LEVELS for row in matrix.scenarios)
            or cell.scenario not in rows
            or cell.column not in columns
        ):
            raise InputError(f"{path} is damaged: it does not describe {cell.scenario} on {cell.column}")
        if cell.folder and (folder / cell.folder).is_dir():
            cell.run = str((folder / cell.folder).resolve())
    return matrix
