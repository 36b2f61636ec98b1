"""Queries over one run, or over several at once."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import duckdb
import pyarrow as pa

from stormgpu.errors import InputError
from stormgpu.judge.database import Database, open_database, sandbox
from stormgpu.judge.query import Row, select
from stormgpu.judge.sweep import Sweep, read_sweep
from stormgpu.judge.window import Window
from stormgpu.rundir.directory import repeats_in
from stormgpu.spec.problems import unknown
from stormgpu.spec.recipes import recipes
from stormgpu.spec.views import views

Answer = tuple[list[str], Iterator[Row]]


class Session:
    """With several runs, every view has a first column `run`: the path, as it was given."""

    def __init__(self, runs: dict[str, Database], joint: duckdb.DuckDBPyConnection | None) -> None:
        self.runs, self._joint = runs, joint
        self._filled: set[str] = set()
        for name in views() if joint else ():
            self._copy(name, "LIMIT 0")

    def query(self, text: str, origin: str) -> Answer:
        if not self._joint:
            return select(next(iter(self.runs.values())).sql, text, origin)
        # Only the views that it mentions are copied, since `events` can be large.
        for name in (views().keys() & re.findall(r"\w+", text.lower())) - self._filled:
            self._copy(name, "")
            self._filled.add(name)
        return select(self._joint, text, origin)

    def recipe(self, name: str, given: Mapping[str, str]) -> Answer:
        """Asked of each run by itself."""
        if not (recipe := recipes().get(name)):
            raise InputError(unknown("recipe", name, recipes()), "`stormgpu list` says what each answers.")
        values = dict(recipe.parameters)
        for key, text in given.items():
            if key not in values:
                raise InputError(f"{name}: {unknown('parameter', key, values)}")
            try:
                values[key] = type(values[key])(text)
            except ValueError:
                raise InputError(f"{name}: {key} must be a number like {values[key]}") from None
        rows: list[Row] = []
        for label, db in self.runs.items():
            db.set(**values)
            columns, own = select(db.sql, recipe.sql, name)
            rows += [(label, *row) for row in own] if self._joint else own
        return ["run", *columns] if self._joint else columns, iter(rows)

    def _copy(self, name: str, limit: str) -> None:
        assert self._joint
        parts = []
        for index, db in enumerate(self.runs.values()):
            own = "* RENAME (run AS id)" if name == "runs" else "*"
            self._joint.register(f"_part{index}", db.sql.sql(f"SELECT {own} FROM {name} {limit}").to_arrow_table())
            json = " REPLACE (object::JSON AS object)" if name == "events" else ""
            parts.append(f"SELECT ?::VARCHAR AS run, *{json} FROM _part{index}")
        self._joint.execute(f"CREATE OR REPLACE TABLE {name} AS {' UNION ALL BY NAME '.join(parts)}", list(self.runs))
        for index in range(len(parts)):
            self._joint.unregister(f"_part{index}")


@contextlib.contextmanager
def open_session(
    paths: Sequence[Path], window: Window | None = None, name: Callable[[Path], str] = str
) -> Iterator[Session]:
    """A folder of repeats stands for all of them, and a sweep for its cells that have run."""
    folders: list[Path] = []
    cells = []
    for path in paths:
        if sweep := read_sweep(path):
            found = _cells(path, sweep)
            folders += found
            cells += [{"run": name(folder), **values} for folder, values in found.items()]
        else:
            folders += repeats_in(path) or [path]
    with contextlib.ExitStack() as stack:
        runs = {name(folder): stack.enter_context(open_database(folder, window)) for folder in dict.fromkeys(folders)}
        joint = stack.enter_context(sandbox()) if folders != list(paths[:1]) else None
        if joint and cells:
            keys = dict.fromkeys(key for each in cells for key in each)
            joint.from_arrow(pa.table({key: [each.get(key) for each in cells] for key in keys})).create("cells")
        yield Session(runs, joint)


def _cells(path: Path, sweep: Sweep) -> dict[Path, dict[str, object]]:
    unbeaten = sweep.unbeaten()
    found: dict[Path, dict[str, object]] = {
        folder: {"cell": cell.folder, "verdict": outcome.verdict, "unbeaten": cell.folder in unbeaten, **cell.values}
        for cell in sweep.cells
        if (outcome := sweep.outcomes.get(cell.folder)) and not outcome.error
        for folder in repeats_in(path / cell.folder) or [path / cell.folder]
    }
    if not found:
        raise InputError(f"no cell of the sweep in {path} has finished", "Give its command again to go on.")
    return found
