"""`stormgpu rate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stormgpu.cli import exits
from stormgpu.cli.cluster import ask_about_commands
from stormgpu.cli.messages import complain, say
from stormgpu.cli.plan import profile_options, read_profile
from stormgpu.spec.printable import printable

if TYPE_CHECKING:
    from stormgpu.campaign.rate import RateSearch

# How far from the profile's own rate the search goes, unless it is told.
_BELOW, _ABOVE = 16, 64


def _quantity(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    from stormgpu.spec import units

    try:
        value = None if text is None else (units.share if parameter.name == "precision" else units.rate)(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if value is not None and (value < 0.01 if parameter.name == "precision" else value <= 0):
        raise click.BadParameter("must be at least 1%" if parameter.name == "precision" else "must be above 0")
    return value


def _conclusion(found: "RateSearch") -> str:
    low, high = (f"{each or 0:,.4g} jobs a second" for each in (found.passes_at, found.fails_at))
    passes = f"Passes at {low}" if found.passes_at else "No rate passed"
    return {
        "found": f"{passes}, and fails at {high}.",
        "floor": f"{passes}: it fails even at {high}. Lower --min, or look at that run.",
        "ceiling": f"{passes}, the highest that was tried. Raise --max.",
        "inconclusive": f"{passes}. The limit is not known, since the next run was inconclusive.",
        "stopped": f"{passes}. The search did not finish.",
    }[found.ended]


@click.command()
@profile_options
@click.option("--load", "names", multiple=True, metavar="NAME", help="Vary only this load. May be repeated.")
@click.option(
    "--min", "floor", callback=_quantity, metavar="RATE", help="Such as 5/s.  [default: a 16th of the profile's]"
)
@click.option(
    "--max",
    "ceiling",
    callback=_quantity,
    metavar="RATE",
    help="The highest to try.  [default: 64 times the profile's]",
)
@click.option(
    "--precision",
    default="10%",
    show_default=True,
    callback=_quantity,
    metavar="SHARE",
    help="How close a pass and a failure must come.",
)
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="For the runs.  [default: runs/<id>]")
@click.option("--yes", "-y", is_flag=True, help="Run the commands of faults without asking.")
def rate(
    source: str,
    seed: int | None,
    overrides: tuple[str, ...],
    faults: str | None,
    scheduler: tuple[str, ...],
    names: tuple[str, ...],
    floor: float | None,
    ceiling: float | None,
    precision: float,
    out: Path | None,
    yes: bool,
) -> int:
    """Find the highest arrival rate at which PROFILE still passes, each try in a lab of its own."""
    import msgspec
    import trio

    from stormgpu.campaign.rate import Dial, RateSearch, RateTrial, search, shortfall
    from stormgpu.campaign.repeats import Repeats
    from stormgpu.cli.display import open_display
    from stormgpu.cli.interrupts import Interrupts
    from stormgpu.engine.run import new_id
    from stormgpu.judge.dry import try_users_sql
    from stormgpu.plan.build import make_plan
    from stormgpu.report import values
    from stormgpu.report.judging import judge_and_report
    from stormgpu.report.terminal import lasted
    from stormgpu.rundir.directory import RunDir, claim, repeats_in, replace_file
    from stormgpu.target.own_lab import OwnLab

    profile = read_profile(source, overrides + scheduler, seed=seed, faults=faults)
    try_users_sql(profile)
    dial, found, interrupts = Dial(profile, names), RateSearch(), Interrupts()
    if floor and ceiling and floor > ceiling:
        raise click.UsageError("--min is above --max.")
    ceiling = min(ceiling or max(dial.rate * _ABOVE, floor or 0), dial.most)
    floor = min(floor or dial.rate / _BELOW, ceiling)
    for warning in make_plan(profile).warnings:
        say(f"Warning: {warning}")
    ask_about_commands([profile], yes=yes)
    claim(folder := out or Path("runs") / new_id())
    running: list[Repeats] = []

    async def attempt(rate: float) -> RateTrial | None:
        if interrupts.came:
            return None
        plan, path = make_plan(dial.at(rate)), folder / f"rate-{rate:.6g}"
        display.say(f"Trying {rate:,.4g} jobs a second")
        running[:] = [Repeats(plan, OwnLab(), new_id(), path, ["stormgpu", *sys.argv[1:]], display)]
        if failure := await running[0].execute():
            raise failure
        if interrupts.came:
            return None
        result = await trio.to_thread.run_sync(judge_and_report, path, complain)
        worst = (check for check in result.checks if check.verdict == result.verdict != "pass")
        reason = next((f"{values.title(c)}: {c.reason} ({values.measured(c)})" for c in worst), "")
        trial = RateTrial(rate=rate, verdict=result.verdict, reason=reason, run=str(path.absolute()))
        trial.duration_s, trial.real_s = result.duration_s, result.real_s
        trial.measured = {values.title(check): values.measured(check) for check in result.checks if check.stat}
        trial.cpu_busy = max(RunDir(each).read_manifest().cpu_busy or 0 for each in repeats_in(path) or [path])
        if trial.verdict == "pass" and (short := await trio.to_thread.run_sync(shortfall, path)):
            trial.verdict, trial.reason = "inconclusive", short
        display.say(f"{rate:,.4g} jobs a second: {trial.verdict}, after {lasted(result)}. {trial.reason}")
        return trial

    def stop() -> None:
        for each in running:
            each.interrupt()

    try:
        with interrupts.handled(), open_display() as display:
            interrupts.run(lambda: search(found, attempt, dial.rate, (floor, ceiling), precision), stop)
    finally:
        replace_file(folder / "rate.json", msgspec.json.format(msgspec.json.encode(found)) + b"\n")
    for trial in sorted(found.trials, key=lambda trial: trial.rate):
        said = trial.reason or ", ".join(map(" ".join, trial.measured.items()))
        click.echo(printable(f"{trial.rate:10,.4g}/s  {trial.verdict:<12}  CPU {trial.cpu_busy:4.0%}  {said}"))
    click.echo(_conclusion(found))
    click.echo(f"Runs: {folder / 'rate-*'}")
    verdict = {"found": "pass", "ceiling": "pass", "floor": "fail"}.get(found.ended)
    return exits.code_for(verdict, interrupted=interrupts.came)
