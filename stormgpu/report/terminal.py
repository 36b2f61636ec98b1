"""A result as rich renderables. Everything is Text, so nothing of a user's is read as markup."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich import box
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from stormgpu.judge.result import CheckResult, Result
from stormgpu.report import values
from stormgpu.report.words import lasting
from stormgpu.spec.printable import printable

STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "yellow"}
_ROWS_SHOWN = 5
_ENDINGS = {
    "finished": "no job was left",
    "settled": "nothing more would have moved",
    "timeout": "the timeout was reached",
    "interrupted": "it was interrupted",
    "aborted": "it was aborted",
    "error": "an error ended it",
    "killed": "it was killed",
}


def table(columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        grid.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        grid.add_row(*(value if isinstance(value, Text) else Text(values.cell(value)) for value in row))
    return grid


def heading(result: Result) -> str:
    nodes = "simulated nodes and GPUs" if result.simulated_nodes else "real nodes"
    where = f"{result.scheduler} in {result.context}" if result.context else result.scheduler
    what = f"Recording of {where}" if result.window else f"{result.profile} on {where}, seed {result.seed}"
    return printable(f"{what}, {nodes}")


def lasted(result: Result) -> str:
    if result.real_s is None:
        return f"{result.duration_s:,.1f} s of cluster time"
    if not result.skipped:
        return f"{result.duration_s:,.1f} s"
    return f"{lasting(result.duration_s)} of cluster time ({lasting(result.real_s)} of real time)"


def ending(result: Result) -> str:
    if result.repeats:
        return f"{len(result.repeats)} repeats in {lasted(result)}; each check is shown at its worst"
    if result.window:
        return f"From {result.window[0]} to {result.window[1]}, {result.duration_s:,.0f} s"
    return f"Ran for {lasted(result)}, until {_ENDINGS[result.ended]}"


def summary(result: Result) -> Iterator[RenderableType]:
    yield Text(heading(result), "bold")
    yield Text(ending(result))
    if not result.repeats:
        yield Text(f"Jobs: {', '.join(f'{count:,} {state}' for state, count in result.jobs.items()) or 'none'}")
    for note in result.notes:
        yield Text(printable(note), "dim")
    for warning in result.unsupported:
        yield Text(printable(warning), "yellow")
    if result.faults:
        yield ""
        yield table(["fault", "target", "injected", "confirmed", "healed", "evidence"], map(fault_cells, result.faults))
    for title, (columns, rows) in outline(result).items():
        yield ""
        yield Text(title, "bold")
        yield table(columns, rows)
    yield ""
    yield table(["check", "verdict", "measured", "limit", "examined"], map(_check, result.checks))
    for check in result.checks:
        if check.reason or check.excused:
            yield from _details(check)
    yield ""
    yield Text(f"Verdict: {result.verdict.upper()}", STYLES[result.verdict])


def outline(result: Result) -> dict[str, tuple[list[str], list[list[object]]]]:
    """By title, headings and cells. A column with no value is left out."""
    found = {}
    for title, rows in result.tables.items():
        keys = [key for key in rows[0] if any(row[key] is not None for row in rows)]
        headings = [key.removesuffix("_s").replace("_", " ").replace("gpu", "GPU") for key in keys]
        found[title] = headings, [[_outlined(key, row[key]) for key in keys] for row in rows]
    return found


def _outlined(key: str, value: Any) -> object:
    if value is None:
        return "-"
    unit = "duration" if key.endswith("_s") else "share" if key.endswith("_ratio") else None
    return values.amount(round(value, 3 if abs(value) < 1 else 1), unit) if unit else value


def fault_cells(fault: dict[str, Any]) -> list[object]:
    times = ("-" if fault[key] is None else f"{fault[key]:.1f} s" for key in ("injected_s", "confirmed_s", "healed_s"))
    targets = (fault["target"] or "-").split(",")
    more = f" and {len(targets) - 3} more" if len(targets) > 3 else ""
    return [fault["id"], ", ".join(targets[:3]) + more, *times, fault["evidence"] or ""]


def _check(check: CheckResult) -> list[object]:
    # A score with no limit has passed nothing.
    reported = check.verdict == "pass" and check.limit is None
    verdict = Text("reported", "dim") if reported else Text(check.verdict, STYLES[check.verdict])
    return [values.title(check), verdict, values.measured(check), values.limit(check), f"{check.examined:,}"]


def _details(check: CheckResult) -> Iterator[RenderableType]:
    yield ""
    reason = f": {printable(check.reason)}" if check.reason else ""
    yield Text.assemble((printable(values.title(check)), STYLES[check.verdict]), reason)
    if shown := check.rows[:_ROWS_SHOWN]:
        yield Padding(table(shown[0], (list(row.values()) for row in shown)), (0, 0, 0, 2), expand=False)
        if check.violations > len(shown):
            yield Text(f"  and {check.violations - len(shown):,} more", "dim")
    for line in values.set_aside(check):
        yield Padding(Text(printable(line), "dim"), (0, 0, 0, 2), expand=False)
