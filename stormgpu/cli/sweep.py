"""`stormgpu sweep`."""

import functools
import shlex
import statistics
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stormgpu.cli import exits
from stormgpu.cli.cluster import ask_about_commands
from stormgpu.cli.judging import console
from stormgpu.cli.messages import say
from stormgpu.cli.plan import profile_options, read_profile
from stormgpu.errors import InputError

if TYPE_CHECKING:
    from stormgpu.campaign.sweep import Trial
    from stormgpu.judge.sweep import Outcome, Sweep
    from stormgpu.spec.profile import Profile


@click.command()
@profile_options
@click.option(
    "--vary",
    multiple=True,
    required=True,
    metavar="KEY=A,B",
    help="A key of the profile, as for --set, and its values. Repeat it for a grid.",
)
@click.option("--repeat", type=click.IntRange(min=1), metavar="N", help="Run each cell N times.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where results go. Cells that are there are kept.  [default: runs/sweep-<time>]",
)
@click.option("--yes", "-y", is_flag=True, help="Run a fault's commands without asking.")
def sweep(
    source: str,
    seed: int | None,
    overrides: tuple[str, ...],
    faults: str | None,
    scheduler: tuple[str, ...],
    vary: tuple[str, ...],
    repeat: int | None,
    out: Path | None,
    yes: bool,
) -> int:
    """Run PROFILE in the lab with each combination of some values, and mark the settings that no other beats."""
    from stormgpu.campaign.sweep import trials
    from stormgpu.judge.result import overall
    from stormgpu.judge.sweep import FILE, Sweep, read_sweep
    from stormgpu.report.sweep import for_terminal
    from stormgpu.rundir.directory import claim, locked
    from stormgpu.spec.grid import grid

    cells = grid(vary)
    overrides += scheduler + ((f"repeat={repeat}",) if repeat else ())
    every = trials(
        cells, _profiles(cells, lambda own: read_profile(source, [*overrides, *own], seed=seed, faults=faults))
    )
    ask_about_commands((each.profile for each in every), yes=yes)
    out = out or Path("runs") / f"sweep-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    if not (out / FILE).exists():
        claim(out)
    with locked(out, str(out)):
        found = read_sweep(out) or Sweep()
        found.profile, found.cells = every[0].profile.name, [each.cell for each in every]
        interrupted = _conduct(found, every, out)
    terminal = console()
    for part in ("", *for_terminal(found)):
        terminal.print(part)
    click.echo(f"Results: {out / 'sweep.html'}")
    outcomes = [found.outcomes[cell.folder] for cell in found.cells if cell.folder in found.outcomes]
    if interrupted or not all(each.settled for each in outcomes):
        what = "go on" if interrupted else "run the cells that met an error or are in doubt again"
        say(f"To {what}, give the same command with --out {shlex.quote(str(out))}")
    if any(each.bad_input for each in outcomes) and not interrupted:
        return exits.BAD_INPUT
    verdict = overall("inconclusive" if each.doubts and each.verdict == "pass" else each.verdict for each in outcomes)
    return exits.code_for(verdict, error=any(each.error for each in outcomes), interrupted=interrupted)


def _profiles(cells: Sequence[Mapping[str, str]], read: Callable[[list[str]], "Profile"]) -> list["Profile"]:
    """A mistake in any cell shows here, before anything has started."""
    from stormgpu.judge.dry import try_users_sql
    from stormgpu.plan.build import make_plan
    from stormgpu.schedulers.registry import adapter_for

    profiles, warnings = [], dict[str, None]()
    for values in cells:
        settings = [f"{key}={value}" for key, value in values.items()]
        try:
            plan = make_plan(profile := read(settings))
            warnings |= dict.fromkeys([*plan.warnings, *adapter_for(plan).unsupported()])
            try_users_sql(profile)
        except InputError as error:
            said = str(error).replace("--set ", "--set or --vary ")
            raise InputError(f"in the cell {' '.join(settings)}: {said}", error.hint) from error
        profiles.append(profile)
    for warning in warnings:
        say(f"Warning: {warning}")
    return profiles


def _conduct(found: "Sweep", every: Sequence["Trial"], out: Path) -> bool:
    """Runs the cells that have no result. Returns whether it was interrupted."""
    from stormgpu.campaign.sweep import Sweeper
    from stormgpu.cli.display import Brief, open_display
    from stormgpu.cli.interrupts import Interrupts
    from stormgpu.report.sweep import label
    from stormgpu.report.words import count, lasting

    known = {folder: each for folder, each in found.outcomes.items() if each.settled and (out / folder).is_dir()}
    todo = [each for each in every if each.cell.folder not in known]
    took = [known[each.cell.folder].real_s for each in every if each.cell.folder in known]
    interrupts, sweeper = Interrupts(), Sweeper(out, found)
    with open_display() as display, interrupts.handled():

        def begun(trial: "Trial") -> None:
            left = f", about {lasting(statistics.fmean(took) * (len(every) - len(took)))} left" if took else ""
            display.title = f"[{len(took) + 1}/{len(every)}{left}] {label(trial.cell)}"
            if not display.redraws:
                display.say(display.title)

        def done(outcome: "Outcome") -> None:
            took.append(outcome.real_s)
            times = f"{lasting(outcome.real_s)} for {lasting(outcome.duration_s)} of cluster time"
            title = display.title * display.redraws
            display.say(f"{title}  {outcome.verdict}, in {times}{f'. {outcome.reason}' * bool(outcome.reason)}")

        def stop() -> None:
            sweeper.interrupt()
            display.say("Stopping this cell. Ctrl-C again to quit.")

        display.say(f"Running {count(len(todo), 'cell')} into {out}" + f"; {len(took):,} had finished" * bool(took))
        interrupts.run(functools.partial(sweeper.execute, todo, Brief(display), begun, done), stop)
    return interrupts.came
