"""`stormgpu explain`, `stormgpu report` and `stormgpu compare`."""

import shutil
import sys
import textwrap
from pathlib import Path

import click

from stormgpu.cli import exits
from stormgpu.cli.judging import console, run_argument, single, thresholds_option, window_options


@click.command()
@run_argument
@click.argument("name", metavar="JOB|POD|NODE")
@window_options
def explain(path: Path, name: str, since: str | None, until: str | None) -> None:
    """Tell what happened to a job, a pod or a node, and why."""
    from stormgpu.judge.database import open_database
    from stormgpu.judge.window import Window, clock
    from stormgpu.report import story
    from stormgpu.report.values import printable

    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000

    def show(text: str, lead: str = "") -> None:
        indent = " " * len(lead)
        click.echo(
            textwrap.fill(
                printable(text), max(width, 60), initial_indent=lead, subsequent_indent=indent, break_on_hyphens=False
            )
        )

    with open_database(single(path), Window(since, until)) as db:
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
    "--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="[default: RUN/report.html]"
)
@thresholds_option
@window_options
def report(path: Path, out: Path | None, thresholds: Path | None, since: str | None, until: str | None) -> None:
    """Write a run's report: one HTML file that needs no network."""
    from stormgpu.judge.verdict import judge
    from stormgpu.judge.window import Window
    from stormgpu.report import html
    from stormgpu.rundir.directory import replace_file
    from stormgpu.spec.load import load_thresholds

    extra, pages = load_thresholds(thresholds) if thresholds else [], {}
    results = judge(
        path, extra, Window(since, until), lambda db, result: pages.update({db.path: html.report(result, db, extra)})
    )
    if path not in pages:
        pages[path] = html.report(results[path], None, extra)
    for folder, page in ({} if out else pages).items():
        replace_file(folder / "report.html", page)
    if out:
        replace_file(out, pages[path])
    click.echo(out or path / "report.html")


@click.command()
@click.argument("before", metavar="A", type=click.Path(path_type=Path))
@click.argument("after", metavar="B", type=click.Path(path_type=Path))
@click.option("--format", "style", type=click.Choice(["table", "markdown"]), default="table", show_default=True)
@click.option(
    "--html", "page", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Also write a page."
)
@click.option(
    "--fail-on-regression", is_flag=True, help="Exit with 1 if B is worse, and with 3 if that cannot be told."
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
    since: str | None,
    until: str | None,
    b_since: str | None,
    b_until: str | None,
) -> int:
    """Set B beside A. Each is a run, a folder of repeats or a recording."""
    from stormgpu.judge import comparison
    from stormgpu.judge.window import Window
    from stormgpu.report import comparison as compared
    from stormgpu.report import html
    from stormgpu.rundir.directory import replace_file

    window = Window(since, until)
    found = comparison.compare((before, after), (window, Window(b_since, b_until) if b_since or b_until else window))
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
