"""`stormgpu check`, and what the commands that read a run share."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stormgpu.cli import exits
from stormgpu.cli.messages import complain, say
from stormgpu.cli.plan import Command
from stormgpu.cli.stores import local, shown

if TYPE_CHECKING:
    from rich.console import Console

    from stormgpu.judge.database import Database
    from stormgpu.judge.result import Result
    from stormgpu.judge.window import Window
    from stormgpu.spec.profile import Check

run_argument = click.argument("path", metavar="RUN", callback=local)
thresholds_option = click.option(
    "--thresholds", type=click.Path(path_type=Path), metavar="FILE", help="Also apply this file's `checks`."
)


def window_options(command: Command) -> Command:
    """Adds since and until."""
    until = click.option(
        "--to", "until", metavar="TIME", help="Of a recording, only what happened until this clock time."
    )
    since = click.option(
        "--from", "since", metavar="TIME", help="Of a recording, only what happened from this clock time."
    )
    return since(until(command))


def console() -> "Console":
    """A log or a pipe has no width, and a name broken over two lines cannot be searched for."""
    from rich.console import Console

    class Piped(Console):
        def on_broken_pipe(self) -> None:
            """Rich would exit with 1, which here means a failed check."""
            self.quiet = True
            raise BrokenPipeError

    return Piped(width=None if sys.stdout.isatty() else 10_000)


def warn_if_partial(db: "Database") -> None:
    if db.clipped:
        say("Warning: the recording covers only part of the time that was asked for.")
    if db.unclosed:
        say(f"Warning: partial data: {db.unclosed}.")


def deliver(path: Path, extra: Sequence["Check"] = (), window: "Window | None" = None, *, save: bool) -> "Result":
    """Judges, and prints the summary."""
    from stormgpu.judge.verdict import judge
    from stormgpu.report import terminal
    from stormgpu.report.judging import judge_and_report

    result = judge_and_report(path, complain) if save else judge(path, extra, window)[path]
    out = console()
    for part in ("", *terminal.summary(result)):
        out.print(part)
    if save and (page := path / "report.html").exists():
        click.echo(f"Report: {shown(page)}")
    click.echo(f"Run directory: {shown(path)}")
    return result


@click.command()
@run_argument
@click.option(
    "--check",
    "files",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE.sql",
    help="Also run this SELECT, whose rows are violations.",
)
@thresholds_option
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
