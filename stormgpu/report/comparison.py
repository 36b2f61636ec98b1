"""A comparison as tables of text, for the terminal, Markdown and HTML alike."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.console import RenderableType
from rich.text import Text

from stormgpu.judge.comparison import Change, Comparison, Group, Side
from stormgpu.judge.measures import ALL, MEASURES
from stormgpu.judge.significance import MOST_REPEATS
from stormgpu.report import terminal, values
from stormgpu.report.terminal import lasted
from stormgpu.report.words import some
from stormgpu.spec.printable import printable

_STYLES = dict.fromkeys(["improvement", "no worse", "no change"], "green")
_STYLES |= {"regression": "bold red", "cannot tell": "yellow"}
# So that a comment on a pull request stays far below GitHub's 65,536 characters.
_ROWS, _CHARACTERS = 20, 120


class ComparisonTable(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]
    # A pull request shows it only when asked.
    folded: bool = False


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
    lines += [
        f"Partial or in doubt, so no figure is trusted: {doubt}" for doubt in (*before.doubts, *after.doubts)[:_ROWS]
    ]
    lines += [f"B has no figures for {some(comparison.unmatched)}."] * bool(comparison.unmatched)
    lines += ["Their set-ups do not differ."] * (not comparison.settings)
    return [printable(line) for line in lines]


def _who(group: Group) -> str:
    first, *same = group.names
    same = [each for each in same if first != ALL or each.startswith("tenant ")]
    return first + f" ({some(same)})" * bool(same)


def headline(comparison: Comparison) -> str:
    """Whom its finding is about."""
    finding, groups = comparison.finding, comparison.groups
    if finding in ("no change", "no worse"):
        return ""
    return some(
        [_who(each) for each in groups if each.finding == finding]
        + [f"the check {each.id}" for each in comparison.checks if each.finding == finding]
    )


def advice(comparison: Comparison) -> list[str]:
    """What the finding does and does not show, and what would show more."""
    if comparison.finding not in ("regression", "cannot tell"):
        return [
            f"A worsening of {comparison.tolerance:.0%} or more is ruled out for every figure, apart from trivial ones."
        ]
    lines = []
    suspects = [each for each in comparison.groups if each.finding == "cannot tell" and each.telling.worsening > 0]
    if suspects := sorted(suspects, key=lambda each: -each.telling.worsening):
        lines.append(f"It looks worse for {some(map(_who, suspects))}, but that is not proved.")
    if comparison.finding == "regression":
        return [printable(each) for each in lines]
    if comparison.before.doubts or comparison.after.doubts:
        lines.append("Run what is not trusted again: whole, and on a machine with nothing else to do.")
    elif comparison.before.result.window or comparison.after.result.window:
        lines.append("A recording has no repeats, so a change in its figures cannot be told from noise.")
    elif (repeats := comparison.repeats) and repeats > MOST_REPEATS:
        lines.append(f"Over {MOST_REPEATS} repeats would be needed. Run more jobs, or raise --tolerance.")
    elif repeats:
        about = "At least" if any(each.p is None for each in comparison.groups[0].changes) else "About"
        lines.append(f"{about} {repeats} repeats on each side would tell: run both with --repeat {repeats}.")
    return [printable(each) for each in lines]


def figure(samples: list[float], unit: str) -> str:
    """Its mean and deviation."""
    digits, scale = (3, 100) if unit == "share" else (2, 1)
    mean = statistics.fmean(samples)
    digits = 0 if mean >= 100 else digits
    spread = f" ± {values.cell(scale * round(statistics.stdev(samples), digits))}" if len(samples) > 1 else ""
    return values.amount(round(mean, digits), unit) + spread


def _row(change: Change) -> list[str]:
    old, new = statistics.fmean(change.before), statistics.fmean(change.after)
    share = f"{new / old - 1:+.0%}" if old else "-"
    p = "-" if change.p is None else "< 0.001" if change.p < 0.001 else f"{change.p:.3f}"
    return [
        change.name,
        figure(change.before, MEASURES[change.name].unit),
        figure(change.after, MEASURES[change.name].unit),
        share,
        p,
        change.finding,
    ]


def sections(comparison: Comparison, *, whole: bool = False) -> list[ComparisonTable]:
    """Unless it is `whole`, a long table is cut short."""

    def tally(verdicts: Sequence[str]) -> str:
        return ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).items()) or "not run"

    groups, columns = comparison.groups, ["figure", "A", "B", "change", "p", "finding"]
    checks = [[each.id, tally(each.before), tally(each.after), each.finding] for each in comparison.checks]
    settings = [[key, old or "-", new or "-"] for key, (old, new) in comparison.settings.items()]
    others = [
        [_who(group), *_row(each)]
        for group in groups
        if group.names[0] != ALL
        for each in group.changes
        if whole or (each.worsening and each is not group.telling)
    ]
    found = [
        ComparisonTable("What differs in the set-up", ["setting", "A", "B"], settings),
        ComparisonTable(
            "Who wins and who loses, by the figure that says most (mean ± deviation)",
            ["who", *columns],
            [[_who(each), *_row(each.telling)] for each in groups],
        ),
        ComparisonTable("Checks that differ or fail", ["check", "A", "B", "finding"], checks),
        ComparisonTable(
            "All jobs",
            columns,
            [_row(each) for group in groups if group.names[0] == ALL for each in group.changes],
            folded=True,
        ),
        ComparisonTable(
            "Figures by group" if whole else "Other figures that moved", ["who", *columns], others, folded=True
        ),
    ]
    return [each if whole else _cut(each) for each in found if each.rows]


def _cut(table: ComparisonTable) -> ComparisonTable:
    rows = [
        [text[: _CHARACTERS - 1] + "…" if text[_CHARACTERS:] else text for text in row] for row in table.rows[:_ROWS]
    ]
    if more := len(table.rows) - len(rows):
        rows.append([f"and {more:,} more, which --html shows", *[""] * (len(table.columns) - 1)])
    return table._replace(rows=rows)


def for_terminal(comparison: Comparison) -> Iterator[RenderableType]:
    yield from map(Text, preamble(comparison))
    for title, columns, rows, _ in sections(comparison):
        yield from ("", Text(title, "bold"))
        yield terminal.table(columns, ([*row[:-1], Text(printable(row[-1]), _STYLES.get(row[-1], ""))] for row in rows))
    whom = printable(headline(comparison))
    yield ""
    yield from map(Text, advice(comparison))
    yield Text(f"B against A: {comparison.finding.upper()}{whom and f' for {whom}'}", _STYLES[comparison.finding])


def markdown(comparison: Comparison) -> str:
    whom = values.inert(headline(comparison))
    lines = [f"### B against A: {comparison.finding}{whom and f' for {whom}'}", ""]
    lines += [f"- {values.inert(line)}" for line in (*preamble(comparison), *advice(comparison))]
    for title, columns, rows, folded in sections(comparison):
        table = [
            f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *(map(values.inert, r) for r in rows))
        ]
        heading = f"<details><summary>{title}</summary>" if folded else f"**{title}**"
        lines += ["", heading, "", *table, *["", "</details>"] * folded]
    return "\n".join(lines)
