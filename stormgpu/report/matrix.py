"""A suite's matrix for the terminal, and as its four files."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

import msgspec
from rich.console import RenderableType
from rich.text import Text

from stormgpu.judge.matrix import FILE, Cell, Column, Matrix, Row
from stormgpu.report import html, terminal, values
from stormgpu.rundir.directory import replace_file
from stormgpu.spec.printable import printable
from stormgpu.spec.scenario import LEVELS

_STYLES = {**terminal.STYLES, "unsupported": "dim"}
_LEGEND = "A score is the scenarios passed, of all at that level in the matrix."


def target(column: Column) -> str:
    nodes = {None: "nothing has run", True: "simulated nodes and GPUs", False: "real nodes"}[column.simulated_nodes]
    versions = ", ".join(f"{name} {version}" for name, version in column.versions.items())
    where = f"in {column.context}" if column.context else "in the lab"
    return "; ".join(filter(None, [f"{column.scheduler} {where}", nodes, versions, " ".join(column.settings)]))


def score_rows(matrix: Matrix) -> list[list[str]]:
    def shown(counts: dict[str, int]) -> str:
        rest = {"unsupported": counts["unsupported"], "not run": 2 * counts["of"] - sum(counts.values())}
        remarks = ", ".join(f"{count} {what}" for what, count in rest.items() if count)
        return f"{counts['pass']}/{counts['of']}" + f" ({remarks})" * bool(remarks)

    levels = [level for level in LEVELS if any(row.level == level for row in matrix.scenarios)]
    return [[level, *(shown(matrix.scores[column.name][level]) for column in matrix.columns)] for level in levels]


def _label(row: Row) -> str:
    return f"{row.id} ({row.requirement_id})" if row.requirement_id else row.id


def _cells(matrix: Matrix, row: Row) -> list[Cell | None]:
    return [matrix.cell(row.id, column.name) for column in matrix.columns]


def _explained(matrix: Matrix) -> dict[tuple[str, str], dict[str, list[str]]]:
    """By verdict and reason, the scenarios of each column."""
    groups: dict[tuple[str, str], dict[str, list[str]]] = {}
    for verdict in ("fail", "inconclusive", "unsupported"):
        for cell in matrix.cells:
            if cell.verdict == verdict:
                groups.setdefault((verdict, cell.reason), {}).setdefault(cell.column, []).append(cell.scenario)
    return groups


def _reasons(matrix: Matrix) -> Iterator[tuple[str, str, str]]:
    for (verdict, reason), columns in _explained(matrix).items():
        for scenarios, same in itertools.groupby(columns, key=columns.__getitem__):
            yield verdict, f"{', '.join(scenarios)} on {', '.join(same)}", reason


def for_terminal(matrix: Matrix) -> Iterator[RenderableType]:
    def shown(cell: Cell | None) -> Text:
        if not cell:
            return Text("-", "dim")
        return Text.assemble((cell.verdict, _STYLES[cell.verdict]), f" {printable(cell.headline)}".rstrip())

    names = [column.name for column in matrix.columns]
    grid = terminal.table(["scenario", "level", *names], [])
    for _, rows in itertools.groupby(matrix.scenarios, key=lambda row: row.category):
        for row in rows:
            grid.add_row(Text(printable(_label(row))), row.level, *map(shown, _cells(matrix, row)))
        grid.add_section()
    yield from (grid, "")
    for verdict, where, reason in _reasons(matrix):
        yield Text.assemble((verdict, _STYLES[verdict]), printable(f" {where}: {reason}"))
    yield from ("", terminal.table(["passed", *names], score_rows(matrix)), "")
    for column in matrix.columns:
        yield Text(printable(f"{column.name}: {target(column)}"), "dim")


def markdown(matrix: Matrix) -> str:
    def shown(cell: Cell | None) -> str:
        if not cell:
            return "-"
        return f"{'**fail**' if cell.verdict == 'fail' else cell.verdict} {values.inert(cell.headline)}".rstrip()

    def table(header: list[str], rows: list[list[str]]) -> Iterator[str]:
        yield from (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
        yield ""

    inert = values.inert
    names = [inert(column.name) for column in matrix.columns]
    rows = [[inert(_label(row)), row.level, *map(shown, _cells(matrix, row))] for row in matrix.scenarios]
    return "\n".join(
        [
            *("# Scheduler comparison", ""),
            *(f"- **{inert(column.name)}**: {inert(target(column))}" for column in matrix.columns),
            *("", _LEGEND, ""),
            *table(["level", *names], score_rows(matrix)),
            *table(["scenario", "level", *names], rows),
            *(f"- **{verdict}** {inert(where)}: {inert(reason)}" for verdict, where, reason in _reasons(matrix)),
            "",
        ]
    )


def junit(matrix: Matrix) -> bytes:
    """As for one run, inconclusive is an error. Unsupported is a skip."""
    tags = {"fail": "failure", "inconclusive": "error", "unsupported": "skipped"}
    root = ElementTree.Element("testsuites")
    for column in matrix.columns:
        cells = [cell for cell in matrix.cells if cell.column == column.name]
        verdicts: list[str] = [cell.verdict for cell in cells]
        counts = {"failures": "fail", "errors": "inconclusive", "skipped": "unsupported"}
        name = printable(f"stormgpu.suite.{column.name}")
        about = {"name": name, "tests": str(len(cells))} | {key: str(verdicts.count(v)) for key, v in counts.items()}
        suite = ElementTree.SubElement(root, "testsuite", about)
        for cell in cells:
            about = {"classname": name, "name": printable(cell.scenario), "time": str(cell.seconds)}
            case = ElementTree.SubElement(suite, "testcase", about)
            if cell.verdict in tags:
                ElementTree.SubElement(case, tags[cell.verdict], message=printable(cell.reason))
            lines = (f"{each.check}: {each.measured}, limit {each.limit}" for each in cell.figures)
            ElementTree.SubElement(case, "system-out").text = printable("\n".join(lines))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _page(matrix: Matrix) -> bytes:
    return html.render(
        "matrix.html",
        None,
        columns=[(column.name, target(column)) for column in matrix.columns],
        legend=_LEGEND,
        scores=score_rows(matrix),
        groups=[
            (category, [(row, _label(row), _cells(matrix, row)) for row in rows])
            for category, rows in itertools.groupby(matrix.scenarios, key=lambda row: row.category)
        ],
        link=lambda cell: f"./{quote(cell.folder)}/report.html",
    )


def write(folder: Path, matrix: Matrix) -> None:
    matrix.score()
    for cell in matrix.cells:
        cell.folder = cell.run and os.path.relpath(cell.run, folder.resolve())
    replace_file(folder / FILE, msgspec.json.format(msgspec.json.encode(matrix)) + b"\n")
    replace_file(folder / "suite.md", markdown(matrix).encode(errors="backslashreplace"))
    replace_file(folder / "suite.html", _page(matrix))
    replace_file(folder / "junit.xml", junit(matrix))
