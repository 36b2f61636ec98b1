"""A sweep as one table: in the terminal, in `sweep.csv` and in `sweep.html`."""

import csv
import io
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
from rich.console import RenderableType
from rich.text import Text

from stormgpu.judge.measures import ALL
from stormgpu.judge.sweep import ALLOCATION, FIGURES, FILE, Outcome, Sweep, SweepCell
from stormgpu.report import html, terminal, values
from stormgpu.report.comparison import figure
from stormgpu.rundir.directory import replace_file
from stormgpu.spec.printable import printable

MARK = "★"
LEGEND = (
    f"{MARK} marks a cell that passed, and that no other beats. To beat it, a cell must be clearly better in some "
    "figure and clearly worse in none: each tenant's waits and lost jobs, allocation, goodput and preemptions."
)
_NOT_RUN = Outcome(verdict="inconclusive")


class FigureColumn(NamedTuple):
    title: str
    who: str
    name: str


class Row(NamedTuple):
    cell: SweepCell
    outcome: Outcome
    unbeaten: bool

    @property
    def verdict(self) -> str:
        return "not run" if self.outcome is _NOT_RUN else self.outcome.verdict

    def samples(self, column: FigureColumn) -> list[float]:
        return self.outcome.samples.get(column.who, {}).get(column.name, [])

    def text(self, column: FigureColumn) -> str:
        return figure(found, FIGURES[column.name].unit) if (found := self.samples(column)) else "-"

    def mean(self, column: FigureColumn) -> float | None:
        return round(statistics.fmean(found), 4) if (found := self.samples(column)) else None


def label(cell: SweepCell) -> str:
    return " ".join(f"{key}={value}" for key, value in cell.values.items())


def _table(sweep: Sweep) -> tuple[list[str], list[FigureColumn], list[Row]]:
    unbeaten = sweep.unbeaten()
    rows = [Row(cell, sweep.outcomes.get(cell.folder, _NOT_RUN), cell.folder in unbeaten) for cell in sweep.cells]
    columns = [
        FigureColumn(f"{who.removeprefix('tenant ')} {name}", who, name)
        for who in sorted({who for row in rows for who in row.outcome.tenants})
        for name in ("wait p50", "wait p95")
    ]
    columns += [FigureColumn(name, ALL, name) for name in (ALLOCATION, "goodput", "preemptions")]
    lost = (
        FigureColumn(name, ALL, name)
        for name in ("jobs never started", "jobs never resumed", "jobs failed", "slowest recovery")
    )
    served = sorted({who for row in rows for who in row.outcome.samples if who.startswith("service ")})
    columns += [FigureColumn(f"{who} demand met", who, "demand met") for who in served]
    return (
        list(sweep.cells[0].values),
        [*columns, *(each for each in lost if any(row.mean(each) for row in rows))],
        rows,
    )


def for_terminal(sweep: Sweep) -> Iterator[RenderableType]:
    keys, columns, rows = _table(sweep)
    yield Text(printable(f"{sweep.profile}, simulated nodes and GPUs"), "bold")
    yield terminal.table(
        ["", *keys, "verdict", *(each.title for each in columns), "folder"],
        (
            [
                MARK * row.unbeaten,
                *row.cell.values.values(),
                row.verdict,
                *map(row.text, columns),
                row.cell.folder,
            ]
            for row in rows
        ),
    )
    yield from ("", Text(LEGEND, "dim"))
    yield from (Text(printable(f"{label(row.cell)}: {row.outcome.reason}")) for row in rows if row.outcome.reason)


def write(folder: Path, sweep: Sweep) -> None:
    replace_file(folder / FILE, msgspec.json.format(msgspec.json.encode(sweep)) + b"\n")
    keys, columns, rows = _table(sweep)
    lines: list[list[object]] = [["cell", *keys, "verdict", "unbeaten", *(each.title for each in columns)]]
    for row in rows:
        lines.append([row.cell.folder, *row.cell.values.values(), row.verdict, row.unbeaten])
        lines[-1] += map(row.mean, columns)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(values.for_csv, line) for line in lines)
    replace_file(folder / "sweep.csv", text.getvalue().encode())
    data = {
        "cells": [{"name": ", ".join(row.cell.values.values()), "unbeaten": row.unbeaten} for row in rows],
        "figures": [
            {"title": each.title, "unit": FIGURES[each.name].unit, "values": [row.mean(each) for row in rows]}
            for each in columns
            if each.name != "wait p50"
        ],
    }
    page = html.render("sweep.html", data, sweep=sweep, keys=keys, columns=columns, rows=rows, mark=MARK, legend=LEGEND)
    replace_file(folder / "sweep.html", page)
