"""A comparison as tables of text, for the terminal, Markdown and HTML alike."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from stormgpu.judge.comparison import Change, Comparison, Side
from stormgpu.judge.measures import MEASURES
from stormgpu.report import terminal, values
from stormgpu.report.terminal import lasted
from stormgpu.spec.printable import printable

_STYLES = {"regression": "bold red", "improvement": "green", "no change": "green", "cannot tell": "yellow"}


class ComparisonTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


def _side(side: Side) -> str:
    result, count = side.result, len(side.runs)
    nodes = ", simulated nodes" if result.simulated_nodes else ""
    nodes += f", from {result.window[0]} to {result.window[1]}" if result.window else ""
    nodes += f", {lasted(result)}" if result.skipped else ""
    what = f"{result.profile} on {result.scheduler}{nodes}"
    return f"{side.name(side.path)}: {what}, {count} run{'s' * (count > 1)}, {result.verdict}"


def preamble(comparison: Comparison) -> list[str]:
    before, after = comparison.before, comparison.after
    lines = [f"A is {_side(before)}", f"B is {_side(after)}"]
    lines += [f"Partial, so no figure is trusted: {doubt}" for doubt in (*before.doubts, *after.doubts)]
    if before.result.window or after.result.window:
        lines.append("A recording has no repeats, so a change in its figures cannot be told from noise.")
    elif any(change.p is None for change in comparison.changes):
        lines.append("Telling a change from noise takes at least 3 repeats on each side: run with --repeat 3.")
    return [printable(line) for line in lines]


def _figure(name: str, samples: list[float]) -> str:
    unit = MEASURES[name].unit
    spread = f" ± {values.cell(round(statistics.stdev(samples), 2))}" if len(samples) > 1 else ""
    return values.amount(round(statistics.fmean(samples), 2), unit) + spread


def _row(change: Change) -> list[str]:
    old, new = statistics.fmean(change.before), statistics.fmean(change.after)
    share = f"{new / old - 1:+.0%}" if old else "-"
    p = "-" if change.p is None else "< 0.001" if change.p < 0.001 else f"{change.p:.3f}"
    return [
        change.name,
        _figure(change.name, change.before),
        _figure(change.name, change.after),
        share,
        p,
        change.finding,
    ]


def sections(comparison: Comparison) -> list[ComparisonTable]:
    def tally(verdicts: Sequence[str]) -> str:
        return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).items()) or "not run"

    checks = [[each.id, tally(each.before), tally(each.after), each.finding] for each in comparison.checks]
    settings = [[key, old or "-", new or "-"] for key, (old, new) in comparison.settings.items()]
    found = [
        ComparisonTable(
            "Figures, as mean ± deviation",
            ["figure", "A", "B", "change", "p", "finding"],
            list(map(_row, comparison.changes)),
        ),
        ComparisonTable("Checks that differ or fail", ["check", "A", "B", "finding"], checks),
        ComparisonTable("Settings that differ", ["setting", "A", "B"], settings),
    ]
    return [section for section in found if section.rows]


def for_terminal(comparison: Comparison) -> Iterator[RenderableType]:
    yield from map(Text, preamble(comparison))
    for title, columns, rows in sections(comparison):
        yield from ("", Text(title, "bold"))
        yield terminal.table(columns, ([*row[:-1], Text(printable(row[-1]), _STYLES.get(row[-1], ""))] for row in rows))
    yield from ("", Text(f"B against A: {comparison.finding.upper()}", _STYLES[comparison.finding]))


def markdown(comparison: Comparison) -> str:
    lines = [
        f"### B against A: {comparison.finding}",
        "",
        *(f"- {values.inert(line)}" for line in preamble(comparison)),
    ]
    for title, columns, rows in sections(comparison):
        table = [columns, ["---"] * len(columns), *(map(values.inert, row) for row in rows)]
        lines += ["", f"**{title}**", "", *(f"| {' | '.join(row)} |" for row in table)]
    return "\n".join(lines)
