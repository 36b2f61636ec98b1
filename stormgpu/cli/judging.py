"""`stormgpu check` and `stormgpu sql`: the commands that read a run."""

import csv
import itertools
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stormgpu.cli import exits
from stormgpu.cli.messages import complain, say
from stormgpu.cli.plan import Command
from stormgpu.errors import InputError, ToolError

if TYPE_CHECKING:
    from rich.console import Console

    from stormgpu.judge.result import Result
    from stormgpu.judge.window import Window
    from stormgpu.spec.profile import Check

_TABLE_ROWS = 1000
_run_argument = click.argument("path", metavar="RUN", type=click.Path(path_type=Path))


def window_options(command: Command) -> Command:
    """Adds since and until."""
    until = click.option(
        "--to", "until", metavar="TIME", help="Of a recording, only what happened until this clock time."
    )
    since = click.option(
        "--from", "since", metavar="TIME", help="Of a recording, only what happened from this clock time."
    )
    return since(until(command))


def _console() -> "Console":
    """A log or a pipe has no width, and a name broken over two lines cannot be searched for."""
    from rich.console import Console

    class Piped(Console):
        def on_broken_pipe(self) -> None:
            """Rich would exit with 1, which here means a failed check."""
            self.quiet = True
            raise BrokenPipeError

    return Piped(width=None if sys.stdout.isatty() else 10_000)


def deliver(path: Path, extra: Sequence["Check"] = (), window: "Window | None" = None, *, save: bool) -> "Result":
    """Judges, and prints the summary."""
    from stormgpu.judge.verdict import judge
    from stormgpu.report import files, terminal

    results = judge(path, extra, window)
    try:
        for folder, result in results.items() if save else ():
            files.write(folder, result)
    except ToolError as error:
        complain(error)
    console = _console()
    for part in ("", *terminal.summary(results[path])):
        console.print(part)
    click.echo(f"Run directory: {path}")
    return results[path]


@click.command()
@_run_argument
@click.option(
    "--check",
    "files",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE.sql",
    help="Also run this SELECT, whose rows are violations.",
)
@click.option("--thresholds", type=click.Path(path_type=Path), metavar="FILE", help="Also apply this file's `checks`.")
@window_options
def check(path: Path, files: tuple[Path, ...], thresholds: Path | None, since: str | None, until: str | None) -> int:
    """Judge a run or a recording, from its directory alone.

    With any option, the stored verdict is left as it is.
    """
    from stormgpu.judge.window import Window
    from stormgpu.spec.limits import PROFILE_BYTES
    from stormgpu.spec.load import load_thresholds
    from stormgpu.spec.profile import Check
    from stormgpu.spec.text import read_text

    extra = [Check(name=file.stem, sql=read_text(file, PROFILE_BYTES)) for file in files]
    extra += load_thresholds(thresholds) if thresholds else []
    result = deliver(path, extra, Window(since, until), save=not (extra or since or until))
    if result.error:
        say(f"The run ended in an error: {result.error}")
    return exits.code_for(result.verdict, error=bool(result.error))


@click.command()
@_run_argument
@click.argument("query")
@click.option("--format", "style", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True)
@window_options
def sql(path: Path, query: str, style: str, since: str | None, until: str | None) -> None:
    """Query a run's views with DuckDB SQL."""
    from stormgpu.judge.database import open_database
    from stormgpu.judge.query import select
    from stormgpu.judge.window import Window
    from stormgpu.rundir.directory import repeats_in

    if repeats := repeats_in(path):
        raise InputError(f"{path} holds {len(repeats)} repeats", f"Query one of them, such as {repeats[0]}.")
    with open_database(path, Window(since, until)) as db:
        if db.clipped:
            say("Warning: the recording covers only part of the time that was asked for.")
        if db.unclosed:
            say(f"Warning: partial data: {db.unclosed}.")
        {"table": _print_table, "csv": _print_csv, "json": _print_json}[style](*select(db.sql, query, "the query"))


def _print_table(columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
    from stormgpu.report.terminal import table

    shown = list(itertools.islice(rows, _TABLE_ROWS + 1))
    _console().print(table(columns, shown[:_TABLE_ROWS]))
    if len(shown) > _TABLE_ROWS:
        say(f"These are the first {_TABLE_ROWS:,} rows; --format csv and --format json give all.")


def _print_csv(columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
    def inert(value: object) -> object:
        """A spreadsheet would run such text as a formula."""
        return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(map(inert, row) for row in itertools.chain([columns], rows))


def _print_json(columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
    from stormgpu.report.files import to_json

    if repeated := {name for name in columns if columns.count(name) > 1}:
        raise InputError(f"the query has more than one column named {min(repeated)}", "Rename one with AS.")
    out = sys.stdout.buffer
    out.write(b"[")
    for index, row in enumerate(rows):
        out.write((b",\n" if index else b"") + to_json(dict(zip(columns, row, strict=True))))
    out.write(b"]\n")
