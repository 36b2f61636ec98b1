"""Reads the columns that a kind of trace knows, and reports the rest."""

import contextlib
import difflib
import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from stormgpu.errors import InputError
from stormgpu.plan.traces import cells
from stormgpu.plan.traces.dates import Dates
from stormgpu.plan.traces.rows import Rows, TraceRow, column_name
from stormgpu.spec import limits, units
from stormgpu.spec.problems import Problems, quote, unknown

# How databases write a missing value. Not NaN, which is a failed calculation, nor NA, which can be a tenant.
_MISSING = {"", "NULL", "null", "\\N", "-"}
_GPUS = {"gpus", "total_gpus"}
_TOTALS = {"total", "totals", "subtotal", "grand total", "sum"}


@dataclass(frozen=True)
class TraceColumn:
    field: str
    parse: Callable[[str], Any]
    numeric: bool = True
    dated: bool = False


def whole(field: str, low: int, high: int) -> TraceColumn:
    return TraceColumn(field, functools.partial(units.whole, low=low, high=high))


# Jobs and nodes state their size in the same ways.
SIZE_COLUMNS = {
    "cpu": TraceColumn("cpu_milli", units.cpu_milli),
    "cpu_milli": whole("cpu_milli", 0, limits.CPU_MILLI),
    "memory": TraceColumn("memory_bytes", units.memory_bytes),
    "memory_bytes": whole("memory_bytes", 0, limits.MEMORY_BYTES),
    "memory_mib": TraceColumn("memory_bytes", cells.scaled(1 << 20, limits.MEMORY_BYTES)),
    "memory_gib": TraceColumn("memory_bytes", cells.scaled(1 << 30, limits.MEMORY_BYTES)),
}


def require(path: str, wanted: Iterable[str], headings: Collection[str]) -> None:
    for heading in wanted:
        if column_name(heading) not in headings:
            raise InputError(f"{path}: `columns` names an {unknown('column', heading, headings)}")


class Table:
    """A trace file. `unused` fields are not even read. In a `foreign` layout, no column of ours is missed."""

    def __init__(
        self,
        rows: Rows,
        columns: Mapping[str, TraceColumn],
        unused: Collection[str] = (),
        *,
        foreign: bool = False,
        time_format: str | None = None,
    ) -> None:
        rows.numeric = {name for name, column in columns.items() if column.numeric}
        dated = {name for name, column in columns.items() if column.dated and column.field not in unused}
        self._dates = Dates(functools.partial(self._cells, dated), time_format)
        self.path, self._rows, self._foreign = rows.path, rows, foreign
        self.ignored: dict[str, None] = {}
        self._present: set[str] = set()
        self._given: set[str] = set()
        # Of all the rows that have been read.
        self.headings = set(rows.header)
        self._totals: list[int] = []
        self._empty: Counter[str] = Counter()
        self._columns = columns
        self._unused = unused
        # Traces repeat a few headers and values many times.
        self._layout = functools.lru_cache(maxsize=1024)(self._find_layout)
        self._value = functools.lru_cache(maxsize=4096)(self._parse)

    def records(self, limit: int | None, most: int, problems: Problems) -> Iterator[tuple[str, dict[str, Any]]]:
        """The place and fields of each of the first `limit` rows. An empty cell gives no field."""
        too_many = InputError(f"{self.path}: more than the limit of {most:,} rows; take the first ones with `limit`")
        if limit is None and self._rows.line_count > 2 * limits.TRACE_ROWS and not self._foreign:
            raise too_many
        count, gpus = 0, 0.0
        for count, row in enumerate(itertools.islice(self._rows.read(problems), limit), 1):
            if count > most:
                raise too_many
            if self._looks_like_totals(row):
                self._skip_totals(row, gpus if count > 2 else None, problems)
            elif (fields := self._fields(row, problems)) is not None:
                gpus += _gpus(fields)
                yield f"{self.path}:{row.line}", fields
        if not count:
            problems.add(self.path, "has no rows of data")

    def notes(self) -> list[str]:
        notes = self._rows.notes() + [f"skipped the row of totals on line {line}" for line in self._totals]
        notes += [f"ignored the columns {', '.join(list(self.ignored)[:20])}"] if self.ignored else []
        sizes = (name for name in (*SIZE_COLUMNS, "pods") if self._empty[name])
        return notes + [
            f"{name} is empty in {self._empty[name]:,} of its rows, which take the default" for name in sizes
        ]

    def ignored_with(self, values: re.Pattern[str]) -> Iterator[str]:
        """The columns that were ignored, and whose first cells are like that."""
        rows = itertools.islice(self._rows.read(_Unreported()), 5)
        return (
            name
            for row in rows
            for name, text in zip(row.columns, row.cells, strict=True)
            if name in self.ignored and values.fullmatch(text)
        )

    def has(self, column: str) -> bool:
        """Whether any row read so far has this column."""
        return column in self._present

    def gives(self, field: str) -> bool:
        return field in self._given

    def _looks_like_totals(self, row: TraceRow) -> bool:
        spreadsheet = self._rows.delimiter and not self._rows.unquoted
        return bool(spreadsheet) and next(filter(None, row.cells)).lower().rstrip(":") in _TOTALS

    def _skip_totals(self, row: TraceRow, gpus_above: float | None, problems: Problems) -> None:
        """A job or a tenant may be called `sum`, so the row must also add up."""
        if self._sums(row, gpus_above):
            self._totals.append(row.line)
        else:
            problems.add(f"{self.path}:{row.line}", "this looks like a row of totals; remove it, or rename it if not")

    def _sums(self, row: TraceRow, gpus_above: float | None) -> bool:
        for name, text in zip(row.columns, row.cells, strict=True):
            if gpus_above and text and name in self._columns and self._columns[name].field in _GPUS:
                with contextlib.suppress(ValueError):
                    return math.isclose(units.number(cells.plain_number(text, self._use_of)), gpus_above)
        return False

    def _fields(self, row: TraceRow, problems: Problems) -> dict[str, Any] | None:
        try:
            layout = self._layout(row.columns)
        except ValueError as error:
            place = f"{self.path}: header" if self._rows.delimiter else f"{self.path}:{row.line}"
            raise InputError(f"{place}: {error}") from None
        fields, valid = {}, True
        for index, name in layout:
            if (text := row.cells[index]) in _MISSING:
                self._empty[name] += 1
            else:
                try:
                    fields[self._columns[name].field] = self._value(name, text)
                except ValueError as error:
                    problems.add(f"{self.path}:{row.line}: {name}", str(error))
                    valid = False
        if self._rows.is_swf and "gpus" not in fields:
            fields.setdefault("total_gpus", 0)
        if valid and not self._rows.unquoted and not fields.keys() & _GPUS:
            problems.add(f"{self.path}:{row.line}", "the number of GPUs is missing; write 0 for none")
            valid = False
        return fields if valid else None

    def _find_layout(self, names: tuple[str, ...]) -> list[tuple[int, str]]:
        if len(names) > limits.COLUMNS:
            raise ValueError(f"more than the limit of {limits.COLUMNS:,} columns")
        by_field: dict[str, tuple[int, str]] = {}
        self.headings.update(names if self._foreign else ())
        for index, name in enumerate(names):
            if name in self._columns:
                field = self._columns[name].field
                if field in by_field:
                    raise ValueError(f"the columns {by_field[field][1]} and {name} give the same thing; keep one")
                by_field[field] = index, name
        self._present.update(name for _, name in by_field.values())
        self._given.update(by_field.keys() - self._unused)
        absent = [name for name, column in self._columns.items() if column.field not in {*by_field, *self._unused}]
        absent = [] if self._foreign else absent
        for name in names:
            if name and name not in self._columns:
                # Ignoring `runtme` or `memory_gb` would quietly give every row the default.
                alike = difflib.get_close_matches(name[:100], absent, n=1, cutoff=0.85)
                with_unit = (known for known in absent if known == name.rpartition("_")[0])
                if alike := alike or [known for known in with_unit if self._columns[known].numeric]:
                    raise ValueError(f"unknown column {quote(name)}; did you mean {alike[0]!r}? Rename or remove it")
                self.ignored[name[:60]] = None
        return [column for field, column in by_field.items() if field not in self._unused]

    def _parse(self, name: str, text: str) -> Any:
        column = self._columns[name]
        if column.dated and (date := self._dates.as_iso(text)) != text:
            return column.parse(date)
        return column.parse(cells.plain_number(text, self._use_of) if column.numeric else text)

    def _use_of(self, mark: str) -> cells.Use | None:
        """Settles `1,234` and `1.234` by the file's other numbers, or else by its format."""
        if self._rows.delimiter is None:
            return "decimals" if mark == "." else None
        decimal = {each for each, use in self._marks_shown if use == "decimals"}
        if (mark, "thousands") in self._marks_shown:
            return None if mark in decimal else "thousands"
        # Spreadsheets choose semicolons where the comma is the decimal mark, so there a point proves nothing.
        usual = set() if self._rows.delimiter == ";" else {"."}
        return "decimals" if (decimal or usual) == {mark} else None

    @functools.cached_property
    def _marks_shown(self) -> set[tuple[str, cells.Use]]:
        return set(filter(None, map(cells.mark_shown, set(self._cells(self._rows.numeric, 20_000)))))

    def _cells(self, columns: Collection[str], most_rows: int | None = None) -> Iterator[str]:
        # The main pass reports broken rows; this one only looks ahead.
        for row in itertools.islice(self._rows.read(_Unreported()), most_rows):
            yield from (text for name, text in zip(row.columns, row.cells, strict=True) if name in columns)


def _gpus(fields: Mapping[str, Any]) -> float:
    return float(fields.get("gpus", fields.get("total_gpus", 0)))


class _Unreported(Problems):
    def add(self, where: str, message: str) -> None:
        pass
