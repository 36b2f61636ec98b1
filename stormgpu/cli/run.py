"""`stormgpu run`."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from stormgpu.cli import exits
from stormgpu.cli.judging import deliver
from stormgpu.cli.messages import complain, say
from stormgpu.cli.plan import profile_options
from stormgpu.errors import StormError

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
    try:
        for number in previous:
            signal.signal(number, wind_down)
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@click.command()
@profile_options
@click.option("--repeat", type=click.IntRange(min=1), metavar="N", help="Run the plan N times and compare the runs.")
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="The run directory.  [default: runs/<id>]")
def run(
    source: str,
    seed: int | None,
    overrides: tuple[str, ...],
    faults: str | None,
    scheduler: tuple[str, ...],
    repeat: int | None,
    out: Path | None,
) -> int:
    """Run PROFILE on a new local control plane, and judge it."""
    import trio

    from stormgpu.campaign.repeats import Repeats
    from stormgpu.cli.display import open_display
    from stormgpu.judge.dry import try_users_sql
    from stormgpu.plan.build import make_plan
    from stormgpu.schedulers.registry import adapter_for
    from stormgpu.spec.load import load_profile

    overrides += scheduler + ((f"repeat={repeat}",) if repeat else ())
    plan = make_plan(load_profile(source, overrides=overrides, seed=seed, faults=faults))
    try_users_sql(plan.profile)
    for warning in [*plan.warnings, *adapter_for(plan).unsupported()]:
        say(f"Warning: {warning}")
    token: trio.lowlevel.TrioToken | None = None

    def stop() -> None:
        display.say("Stopping the load, healing and judging. Ctrl-C again to quit.")
        repeats.interrupt()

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
            repeats = Repeats(plan, out, ["stormgpu", *sys.argv[1:]], display)
            signals.enter_context(_two_stage_interrupt(interrupt))
            failure = trio.run(execute)
        if failure and not repeats.started:
            raise failure
        verdict = deliver(repeats.path, save=True).verdict if repeats.started else None
    if failure:
        complain(failure)
    return exits.code_for(verdict, error=bool(failure), interrupted=repeats.interrupted)
