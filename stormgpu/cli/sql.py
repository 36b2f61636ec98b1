"""`stormgpu sql` and `stormgpu export`."""

import csv
import itertools
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from stormgpu.cli.judging import console, run_argument, warn_if_partial, window_options
from stormgpu.cli.messages import say
from stormgpu.cli.stores import local, shown
from stormgpu.errors import InputError

_TABLE_ROWS = 1000
# JSON lets these stand, and a terminal obeys them.
_C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")


@click.command()
@click.argument("words", metavar="RUN... [QUERY]", nargs=-1, required=True)
@click.option("--file", "-f", type=click.Path(path_type=Path), metavar="FILE.sql", help="Run the SQL in this file.")
@click.option("--recipe", "-r", metavar="NAME", help="Run a shipped query. `stormgpu list` names them.")
@click.option("--param", "parameters", multiple=True, metavar="KEY=VALUE", help="Set one of the recipe's numbers.")
@click.option("--format", "style", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True)
@window_options
def sql(
    words: tuple[str, ...],
    file: Path | None,
    recipe: str | None,
    parameters: tuple[str, ...],
    style: str,
    since: str | None,
    until: str | None,
) -> None:
    """Query the views of runs with DuckDB SQL.

    QUERY is SQL, a recipe's name or a .sql file. Without one, there is a prompt, or standard input is read.
    With several runs, a folder of repeats or a sweep, every view has a column `run`.
    A sweep also has the table `cells`.
    """
    from stormgpu.judge.session import open_session
    from stormgpu.judge.window import Window
    from stormgpu.rundir.store import is_uri
    from stormgpu.spec.limits import PROFILE_BYTES
    from stormgpu.spec.recipes import recipes
    from stormgpu.spec.text import read_text

    paths, query = list(words), None
    a_run = os.path.isdir(words[-1]) or is_uri(words[-1])  # noqa: PTH112
    if words[1:] and not (file or recipe) and (words[-1] in recipes() or not a_run):
        query = paths.pop()
        if query.endswith(".sql") and len(query.split()) == 1:
            file, query = Path(query), None
        elif query.replace("-", "").isalpha() and query.islower() and ("-" in query or query in recipes()):
            recipe, query = query, None
    if (file and recipe) or (parameters and not recipe):
        raise click.UsageError("Give either --file or --recipe." if recipe else "--param goes with a recipe.")
    if file or (query is None and not recipe and not os.isatty(0)):
        query = read_text(file or Path("/dev/stdin"), PROFILE_BYTES)
    show = {"table": _print_table, "csv": _print_csv, "json": _print_json}[style]
    with open_session([local(None, None, path) for path in paths], Window(since, until), shown) as session:
        for db in session.runs.values():
            warn_if_partial(db)
        if recipe:
            show(
                *session.recipe(recipe, {key: value for key, _, value in (each.partition("=") for each in parameters)})
            )
        elif query is not None:
            show(*session.query(query, str(file or "the query")))
        else:
            from stormgpu.cli.prompt import converse

            converse(session, lambda answer: show(*answer))


@click.command()
@run_argument
@click.argument("target", metavar="FILE.duckdb|FOLDER", type=click.Path(path_type=Path))
@window_options
def export(path: Path, target: Path, since: str | None, until: str | None) -> None:
    """Write a run's views to one DuckDB file, or to a new folder of Parquet files. Neither needs stormgpu."""
    from stormgpu.judge import export as exporting
    from stormgpu.judge.window import Window
    from stormgpu.rundir.directory import single

    exporting.export(single(path), Window(since, until), target, warn_if_partial)
    click.echo(target)


def _print_table(columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
    from stormgpu.report.terminal import table

    shown = list(itertools.islice(rows, _TABLE_ROWS + 1))
    console().print(table(columns, shown[:_TABLE_ROWS]))
    if len(shown) > _TABLE_ROWS:
        say(f"These are the first {_TABLE_ROWS:,} rows; --format csv and --format json give all.")


def _print_csv(columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
    from stormgpu.report.values import for_csv

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(map(for_csv, row) for row in itertools.chain([columns], rows))


def _print_json(columns: list[str], rows: Iterable[Sequence[Any]]) -> None:
    from stormgpu.report.files import to_json

    if repeated := {name for name in columns if columns.count(name) > 1}:
        raise InputError(f"the query has more than one column named {min(repeated)}", "Rename one with AS.")
    out = sys.stdout.buffer
    out.write(b"[")
    for index, row in enumerate(rows):
        text = to_json(dict(zip(columns, row, strict=True)))
        out.write((b",\n" if index else b"") + _C1_CONTROL.sub(lambda found: b"\\u%04x" % found[0][1], text))
    out.write(b"]\n")
