"""`stormgpu suite`."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stormgpu.cli import exits
from stormgpu.cli.cluster import account_option, kubeconfig_option, limit_options, optional_site, print_rbac
from stormgpu.cli.judging import console
from stormgpu.cli.messages import say
from stormgpu.cli.telemetry import telemetry_from, telemetry_options
from stormgpu.spec.plugins import scheduler_plugins

if TYPE_CHECKING:
    from stormgpu.campaign.cells import Contender
    from stormgpu.judge.matrix import Matrix
    from stormgpu.spec.site import Site, Telemetry

_SCHEDULERS = tuple(scheduler_plugins())
# Real nodes pull images and start containers, and real control planes have stock timers.
_REAL_STRETCH = 4.0
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _listed(*choices: str) -> Any:
    """An option that may be repeated, and takes several values with commas between."""

    def split(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> list[str]:
        found = [each.strip() for text in texts for each in text.split(",")]
        known = click.Choice(choices, case_sensitive=False)
        return list(dict.fromkeys(known.convert(each, option, context) if choices else each for each in found))

    return split


@click.command()
@click.option(
    "--scheduler",
    "schedulers",
    multiple=True,
    metavar="NAME[,NAME]",
    callback=_listed(*_SCHEDULERS),
    help=f"Of {', '.join(_SCHEDULERS)}.  [default: all in the lab]",
)
@click.option("--only", multiple=True, metavar="ID[,ID]", callback=_listed(), help="Only these scenarios.")
@click.option("--skip", multiple=True, metavar="ID[,ID]", callback=_listed(), help="Not these scenarios.")
@click.option("--category", multiple=True, metavar="NAME[,NAME]", callback=_listed(), help="Only these categories.")
@click.option(
    "--level",
    multiple=True,
    metavar="LEVEL[,LEVEL]",
    callback=_listed("MUST", "SHOULD", "MAY"),
    help="Only these of MUST, SHOULD and MAY.",
)
@click.option("--levels", type=click.Path(path_type=Path), metavar="FILE", help="Your own levels and requirement ids.")
@click.option("--scenarios", type=_FOLDER, metavar="DIR", help="Your own scenarios, in place of the shipped ones.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where results go. What is there is kept, and resumed.  [default: runs/suite-<time>]",
)
@click.option("--again", is_flag=True, help="Run the selected cells even if they have a result.")
@click.option("--merge", multiple=True, type=_FOLDER, metavar="DIR", help="Add that suite's results, and run nothing.")
@click.option("--plan", "print_plan", is_flag=True, help="Print the test plan in Markdown, and run nothing.")
@click.option("--name", metavar="NAME", help="Call the columns NAME/<scheduler>.  [default: the context, if any]")
@click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change a value of every scenario.")
@click.option(
    "--stretch",
    type=click.FloatRange(1, 100),
    metavar="FACTOR",
    help=f"Make all times and their limits this much longer.  [default: 1; {_REAL_STRETCH:g} on a cluster's nodes]",
)
@click.option("--context", metavar="NAME", help="Run on this cluster of your kubeconfig, instead of in labs.")
@kubeconfig_option
@click.option("--metrics", multiple=True, metavar="URL", help="With --context: where the scheduler's metrics are.")
@click.option("--insecure-metrics", is_flag=True, help="Take any certificate from those URLs.")
@click.option("--yes", "-y", is_flag=True, help="Go ahead without asking, on a cluster or with a fault's commands.")
@click.option("--print-rbac", "rbac", is_flag=True, help="Print the roles that --context needs, and run nothing.")
@account_option
@limit_options
@telemetry_options
def suite(
    schedulers: list[str],
    only: list[str],
    skip: list[str],
    category: list[str],
    level: list[str],
    levels: Path | None,
    scenarios: Path | None,
    out: Path | None,
    again: bool,
    merge: tuple[Path, ...],
    print_plan: bool,
    name: str | None,
    overrides: tuple[str, ...],
    stretch: float | None,
    context: str | None,
    kubeconfig: Path | None,
    metrics: tuple[str, ...],
    insecure_metrics: bool,
    yes: bool,
    rbac: bool,
    account: list[str],
    **limits: Any,
) -> int:
    """Run the validation plan on several schedulers, and compare them."""
    from stormgpu.campaign import scenarios as catalogue
    from stormgpu.campaign.suite import Suite, open_matrix
    from stormgpu.cli.matrix import conduct
    from stormgpu.judge.matrix import read_matrix
    from stormgpu.redaction.redactor import Redactor
    from stormgpu.report import matrix as matrix_files
    from stormgpu.report.scenarios import document
    from stormgpu.rundir.directory import replace_file
    from stormgpu.spec import shipped
    from stormgpu.spec.load import load_levels

    telemetry = telemetry_from(limits, needs_token=not (rbac or print_plan or merge))
    site = optional_site("" if rbac and context is None else context, kubeconfig, limits)
    if site and not schedulers and not (print_plan or merge):
        raise click.UsageError("Name the cluster's scheduler with --scheduler.")
    if (metrics or insecure_metrics) and not site:
        raise click.UsageError("--metrics needs --context: the lab knows where its own are.")
    files = catalogue.files_in(scenarios or shipped.SCENARIOS)
    profiles, ratings = catalogue.read_all(files), load_levels(levels, files) if levels else {}
    every = catalogue.rated(profiles, ratings)
    selection = catalogue.Selection(only, skip, category, level)
    selection.check(every)
    if merge and (any(selection) or schedulers or site or overrides or again):
        raise click.UsageError("--merge runs nothing and takes whole suites. It goes with --out, --name and --levels.")
    if print_plan:
        click.echo(document(selection.of(every), profiles), nl=False)
        return exits.PASS
    targets = _targets(schedulers or _SCHEDULERS, name, site, overrides, stretch, telemetry, metrics, insecure_metrics)
    if rbac:
        assert site
        chosen = [row.id for row in selection.of(every)]
        possible = [(each, key) for each in targets for key in chosen if not each.why_unsupported(profiles[key])]
        runnable = (target.profile(files[key]) for target, key in possible)
        print_rbac([each for each in runnable if not each.services], site, telemetry, account, "suite")
        return exits.PASS

    out = out or Path("runs") / f"suite-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    others = list(map(read_matrix, merge))
    with open_matrix(out) as matrix:
        for other in others:
            matrix.merge(other, name)
        matrix.ratings = ratings if levels else matrix.ratings
        every = catalogue.rated(profiles, matrix.ratings)
        rows = [] if merge else selection.of(every)
        shown = {row.id for row in (*rows, *matrix.scenarios)}
        for row in (row for row in every if row.id in shown):
            matrix.add_row(row)
        targets = [] if merge else targets
        for target in targets:
            matrix.add_column(target.column)
        work = Suite(out, matrix)
        tasks = work.tasks({row.id: files[row.id] for row in rows}, targets, again=again)
        failure = conduct(work, tasks, out, yes=yes)
        matrix_files.write(out, matrix)
        redacted = {key: Redactor()(each) for key, each in profiles.items()}
        replace_file(
            out / "test-plan.md", document([r for r in matrix.scenarios if r.id in profiles], redacted).encode()
        )
    _show(matrix, out)
    asked = {(row.id, target.column.name) for row in rows for target in targets}
    cells = [cell for cell in matrix.cells if merge or (cell.scenario, cell.column) in asked]
    verdicts = {cell.verdict for cell in cells} - {"unsupported"}
    verdict = "fail" if "fail" in verdicts else "pass" if verdicts == {"pass"} else "inconclusive"
    if work.interrupted:
        say(f"To go on, give the same command with --out {out}")
    return exits.code_for(verdict, error=failure or any(cell.error for cell in cells), interrupted=work.interrupted)


def _targets(
    schedulers: Sequence[str],
    name: str | None,
    site: "Site | None",
    overrides: tuple[str, ...],
    stretch: float | None,
    telemetry: "Telemetry",
    metrics: Sequence[str],
    insecure: bool,
) -> list["Contender"]:
    from stormgpu.campaign.cells import Contender
    from stormgpu.judge.matrix import Column
    from stormgpu.redaction.redactor import Redactor
    from stormgpu.spec.language.metrics import URL

    try:
        urls = [URL.parse(each) for each in metrics]
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--metrics") from None
    if stretch and math.isnan(stretch):
        raise click.BadParameter("expected a number", param_hint="--stretch")
    stretch = stretch or (_REAL_STRETCH if site and not site.simulate_nodes else 1.0)
    settings = [f"--set {Redactor().word(each)}" for each in overrides] + [f"--stretch {stretch:g}"] * (stretch != 1)
    for key in ("node_selector", "max_gpus", "simulate_nodes"):
        if value := site and getattr(site, key):
            settings.append(f"--{key.replace('_', '-')}{'' if value is True else f' {value}'}")
    context = site.context if site else None
    prefix = f"{name or context}/" if name or context else ""
    columns = [Column(name=prefix + each, scheduler=each, context=context, settings=settings) for each in schedulers]
    return [Contender(column, overrides, stretch, site, telemetry, urls, insecure) for column in columns]


def _show(matrix: "Matrix", out: Path) -> None:
    from stormgpu.report.matrix import for_terminal

    terminal = console()
    for part in ("", *for_terminal(matrix)):
        terminal.print(part)
    click.echo(f"Results: {out / 'suite.html'}")
