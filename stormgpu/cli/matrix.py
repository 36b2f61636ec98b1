"""What a suite says while it runs."""

import functools
import itertools
from collections.abc import Sequence
from pathlib import Path

import trio

from stormgpu.campaign import cells
from stormgpu.campaign.suite import Suite, Task, words
from stormgpu.cli import preflight
from stormgpu.cli.cluster import ask, ask_about_commands
from stormgpu.cli.display import Brief, open_display
from stormgpu.cli.interrupts import Interrupts
from stormgpu.cli.messages import complain, say
from stormgpu.engine.run import new_id
from stormgpu.errors import InputError
from stormgpu.judge.matrix import Cell


async def _preflight(tasks: Sequence[Task]) -> None:
    """All of the first, and of each later one what has not been said yet. A missing permission stops them all."""
    breaks: list[str] = []
    said: set[tuple[str, str]] = set()
    run_id = new_id()
    for name, target, profile in tasks:
        say(f"{name} on {target.column.name}")
        try:
            _, found = await cells.prepare(profile, target.site, run_id)
        except (cells.Obstacle, InputError) as reason:
            say(f"  will not run: {words(reason)}")
            continue
        assert found
        for heading, texts in preflight.sections(found, profile.scheduler):
            for text in texts:
                if heading in ("Breaks", "Webhooks"):
                    breaks += [f"  {name}: {text}"] * (text != "nothing")
                elif (heading, text) not in said:
                    say(f"  {heading:<12} {text}")
                said.add((heading, text))
    say(
        "\n".join(["\nThis will break the following. --skip ID leaves a scenario out.", *breaks])
        if breaks
        else "\nThis will break nothing."
    )


def conduct(suite: Suite, tasks: Sequence[Task], out: Path, *, yes: bool) -> bool:
    """Returns whether an error stopped it."""
    if site := tasks[0].target.site if tasks else None:
        trio.run(_preflight, tasks)
        if not yes:
            ask(f"Run this on {site.context}?")
    else:
        ask_about_commands((task.profile for task in tasks), yes=yes)
    interrupts, numbers = Interrupts(), itertools.count(1)
    with open_display() as display, interrupts.handled():

        def begun(task: Task) -> None:
            display.title = f"[{next(numbers)}/{len(tasks)}] {task.scenario} on {task.target.column.name}"

        def done(cell: Cell) -> None:
            verdict = f"{cell.verdict} {cell.headline}".strip()
            took = f"{cell.seconds:.0f} s" + f" for {cell.duration_s:,.0f} s of cluster time" * bool(cell.duration_s)
            display.say(f"{display.title}: {verdict}, in {took}{f'. {cell.reason}' * bool(cell.reason)}")

        def stop() -> None:
            suite.interrupt()
            display.say("Stopping this scenario and healing. Ctrl-C again to quit.")

        if tasks:
            display.say(f"Running {len(tasks)} cell{'s' * (len(tasks) != 1)} into {out}")
        failure = interrupts.run(functools.partial(suite.execute, tasks, Brief(display), begun, done), stop)
    if failure:
        complain(failure)
    return bool(failure)
