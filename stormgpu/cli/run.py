"""`stormgpu run`."""

import contextlib
import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stormgpu.cli import exits
from stormgpu.cli.cluster import kubeconfig_option, limit_options, print_yaml, site_for
from stormgpu.cli.judging import deliver
from stormgpu.cli.messages import complain, say
from stormgpu.cli.plan import profile_options, read_profile
from stormgpu.cli.telemetry import telemetry_from, telemetry_options
from stormgpu.errors import InputError, StormError

if TYPE_CHECKING:
    from stormgpu.plan.build import Plan
    from stormgpu.spec.profile import Profile
    from stormgpu.spec.site import Site
    from stormgpu.target.visit import Visit

_SHOW_CURSOR = b"\x1b[?25h"


@contextlib.contextmanager
def _two_stage_interrupt(first: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM calls `first`. The second quits: the lab dies with us, and its folder goes too."""

    def quit_now(number: int, frame: object) -> None:
        os.write(2, (_SHOW_CURSOR if os.isatty(2) else b"") + b"\n")
        os._exit(exits.INTERRUPTED)

    def wind_down(number: int, frame: object) -> None:
        for each in previous:
            signal.signal(each, quit_now)
        first()

    previous = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    hangup = signal.getsignal(signal.SIGHUP)
    try:
        # A terminal that closes can say so twice, which must not cut the healing short. nohup is respected.
        if hangup != signal.SIG_IGN:
            signal.signal(signal.SIGHUP, lambda number, frame: first())
        for number in previous:
            signal.signal(number, wind_down)
        yield
    finally:
        for number, handler in {**previous, signal.SIGHUP: hangup}.items():
            signal.signal(number, handler)


@click.command()
@profile_options
@click.option("--repeat", type=click.IntRange(min=1), metavar="N", help="Run the plan N times and compare the runs.")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="The run directory.  [default: runs/<id>]")
@click.option("--context", metavar="NAME", help="Run on this cluster of your kubeconfig, instead of in a lab.")
@kubeconfig_option
@click.option("--yes", "-y", is_flag=True, help="Go ahead after the preflight without asking.")
@click.option("--dry-run", is_flag=True, help="Print the manifests, and change nothing.")
@limit_options
@telemetry_options
def run(
    source: str,
    seed: int | None,
    overrides: tuple[str, ...],
    faults: str | None,
    scheduler: tuple[str, ...],
    repeat: int | None,
    out: Path | None,
    context: str | None,
    kubeconfig: Path | None,
    yes: bool,
    dry_run: bool,
    **limits: Any,
) -> int:
    """Run PROFILE on a new local control plane, or with --context on a cluster of yours, and judge it."""
    from msgspec.structs import replace

    from stormgpu.engine import footprint
    from stormgpu.engine.run import new_id
    from stormgpu.judge.dry import try_users_sql
    from stormgpu.plan.build import make_plan
    from stormgpu.rundir.directory import check_free
    from stormgpu.schedulers.registry import adapter_for

    telemetry = telemetry_from(limits, needs_token=not dry_run)
    given = [key for key, value in {"kubeconfig": kubeconfig, **limits}.items() if value not in (None, False)]
    if context is None and given:
        raise click.UsageError(f"--{given[0].replace('_', '-')} needs --context: without that, a run uses a lab.")
    site = None if context is None else site_for(context, kubeconfig, **limits)
    overrides += scheduler + ((f"repeat={repeat}",) if repeat else ())
    real_nodes = bool(site and not site.simulate_nodes)
    profile = read_profile(source, overrides, seed=seed, faults=faults, any_pool=real_nodes)
    profile = replace(profile, telemetry=telemetry)
    try_users_sql(profile)
    run_id = new_id()
    if out and not dry_run:
        check_free(out)
    if not site:
        plan, visit = make_plan(profile), None
        adapter = adapter_for(plan, run_id)
        for warning in [*plan.warnings, *adapter.unsupported()]:
            say(f"Warning: {warning}")
        if dry_run:
            print_yaml(footprint.objects(adapter, None))
    else:
        plan, visit = _preflight(profile, site, run_id, dry_run=dry_run)
        if not (yes or dry_run):
            _ask(site)
    return exits.PASS if dry_run else _execute(plan, visit, run_id, out)


def _preflight(profile: "Profile", site: "Site", run_id: str, *, dry_run: bool) -> tuple["Plan", "Visit"]:
    import trio

    from stormgpu.cli.preflight import lines
    from stormgpu.engine import footprint
    from stormgpu.engine.preflight import look

    found = trio.run(look, profile, site, run_id)
    say("\n".join([*lines(found, profile.scheduler), ""]))
    if dry_run and found.adapter and found.visit:
        print_yaml(footprint.objects(found.adapter, site, found.visit.static))
    if found.obstacle:
        raise found.obstacle
    assert found.plan and found.visit
    return found.plan, found.visit


def _ask(site: "Site") -> None:
    if not os.isatty(0):
        raise InputError("there is no terminal to ask on, so nothing was done", "Pass --yes to go ahead.")
    if not click.confirm(f"Run this on {site.context}?", err=True):
        say("Nothing was done.")
        raise click.Abort


def _execute(plan: "Plan", visit: "Visit | None", run_id: str, out: Path | None) -> int:
    import trio

    from stormgpu.campaign.repeats import Repeats
    from stormgpu.cli.display import open_display

    token: trio.lowlevel.TrioToken | None = None

    def stop() -> None:
        repeats.interrupt()
        after = f", and then run `stormgpu clean {shlex.quote(str(repeats.path))}`" if visit else ""
        display.say(f"Stopping the load, healing and judging. Ctrl-C again to quit{after}.")

    def interrupt() -> None:
        repeats.interrupted = True
        with contextlib.suppress(trio.RunFinishedError):
            if token:
                token.run_sync_soon(stop)

    async def execute() -> StormError | None:
        nonlocal token
        token = trio.lowlevel.current_trio_token()
        return await repeats.execute()

    with contextlib.ExitStack() as signals:
        with open_display() as display:
            repeats = Repeats(plan, visit, run_id, out, ["stormgpu", *sys.argv[1:]], display)
            signals.enter_context(_two_stage_interrupt(interrupt))
            failure = trio.run(execute)
        if failure and not repeats.started:
            raise failure
        verdict = deliver(repeats.path, save=True).verdict if repeats.started else None
    if failure:
        complain(failure)
    return exits.code_for(verdict, error=bool(failure), interrupted=repeats.interrupted)
