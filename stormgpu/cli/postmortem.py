"""`stormgpu explain`, `stormgpu report` and `stormgpu compare`."""

import hashlib
import shutil
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stormgpu.cli import exits
from stormgpu.cli.judging import console, run_argument, thresholds_option, warn_if_partial, window_options
from stormgpu.cli.stores import local, shown

if TYPE_CHECKING:
    from stormgpu.judge.database import Database
    from stormgpu.judge.result import Result


def _page(context: click.Context, _: click.Parameter, name: str | None) -> Path | None:
    """It is overwritten, so it must not be one of a run's own files."""
    if name is not None and not name.lower().endswith((".html", ".htm")):
        raise click.BadParameter("the name must end in .html")
    return None if name is None else Path(name)


@click.command()
@run_argument
@click.argument("name", metavar="JOB|POD|NODE")
@window_options
def explain(path: Path, name: str, since: str | None, until: str | None) -> None:
    """Tell what happened to a job, a pod or a node, and why."""
    from stormgpu.judge.database import open_database
    from stormgpu.judge.window import Window, clock
    from stormgpu.report import story
    from stormgpu.rundir.directory import single
    from stormgpu.spec.printable import printable

    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000

    def show(text: str, lead: str = "") -> None:
        indent = " " * len(lead)
        click.echo(
            textwrap.fill(
                printable(text), max(width, 60), initial_indent=lead, subsequent_indent=indent, break_on_hyphens=False
            )
        )

    with open_database(single(path), Window(since, until)) as db:
        warn_if_partial(db)
        told = story.explain(db, name)
    click.secho(printable(told.title), bold=True)
    for cause in told.causes:
        show(cause, "  - ")
    click.echo()
    for t_s, text in told.moments:
        show(text, f"{clock(db.manifest, t_s)} ({t_s:,.0f} s)  " if db.manifest.recording else f"{t_s:8.1f} s  ")
    click.echo()
    for line in told.closing:
        show(line)


@click.command()
@run_argument
@click.option(
    "--out", callback=_page, metavar="FILE.html", help="[default: RUN/report.html; with options, a page beside it]"
)
@thresholds_option
@window_options
def report(path: Path, out: Path | None, thresholds: Path | None, since: str | None, until: str | None) -> None:
    """Write a run's report: one HTML file that needs no network."""
    from stormgpu.judge.verdict import judge
    from stormgpu.judge.window import Window
    from stormgpu.report import html
    from stormgpu.rundir.directory import replace_file, single
    from stormgpu.spec.load import load_thresholds

    extra, pages = load_thresholds(thresholds) if thresholds else [], {}

    def draw(db: "Database", result: "Result") -> None:
        warn_if_partial(db)
        pages[db.path] = html.report(result, db, extra)

    # The run's own report goes with its own verdict.
    asked = repr((extra, since, until)).encode(errors="replace")
    name = f"report-{hashlib.sha256(asked).hexdigest()[:6]}.html" if extra or since or until else "report.html"
    # The report of a set of repeats links to theirs.
    results = judge(single(path) if out else path, extra, Window(since, until), draw)
    for folder, result in results.items():
        replace_file(out or folder / name, pages.get(folder) or html.report(result, None, extra, name))
    click.echo(out or shown(path / name))


@click.command()
@click.argument("before", metavar="A", callback=local)
@click.argument("after", metavar="B", callback=local)
@click.option("--format", "style", type=click.Choice(["table", "markdown"]), default="table", show_default=True)
@click.option("--html", "page", callback=_page, metavar="FILE.html", help="Also write a page.")
@click.option(
    "--fail-on-regression",
    is_flag=True,
    help="Exit with 1 if B is worse for anyone, and with 3 if that cannot be told.",
)
@click.option(
    "--tolerance",
    type=click.IntRange(10, 90),
    default=25,
    show_default=True,
    metavar="PERCENT",
    help="To pass, a worsening of this much must be ruled out.",
)
@window_options
@click.option("--b-from", "b_since", metavar="TIME", help="Another --from, for B.")
@click.option("--b-to", "b_until", metavar="TIME", help="Another --to, for B.")
def compare(
    before: Path,
    after: Path,
    style: str,
    page: Path | None,
    fail_on_regression: bool,
    tolerance: int,
    since: str | None,
    until: str | None,
    b_since: str | None,
    b_until: str | None,
) -> int:
    """Say who wins and who loses in B, against A. Each is a run, a folder of repeats or a recording."""
    from stormgpu.judge import comparison
    from stormgpu.judge.window import Window
    from stormgpu.report import comparison as compared
    from stormgpu.report import html
    from stormgpu.rundir.directory import replace_file

    window = Window(since, until)
    found = comparison.compare(
        (before, after), (window, Window(b_since, b_until) if b_since or b_until else window), shown, tolerance / 100
    )
    if style == "markdown":
        click.echo(compared.markdown(found))
    else:
        out = console()
        for part in compared.for_terminal(found):
            out.print(part)
    if page:
        replace_file(page, html.comparison(found))
    codes = {"regression": exits.FAIL, "cannot tell": exits.INCONCLUSIVE} if fail_on_regression else {}
    return codes.get(found.finding, exits.PASS)
