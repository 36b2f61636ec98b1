"""`stormgpu lab`: a control plane that stays up, to look at with kubectl."""

import shlex
from typing import TYPE_CHECKING

import click

from stormgpu.cli import exits
from stormgpu.cli.messages import say

if TYPE_CHECKING:
    from stormgpu.target.standing import State

_profile_argument = click.argument("source", metavar="[PROFILE]", default="smoke")
_set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override a setting, such as lab.kubernetes=1.33.4."
)


@click.group()
def lab() -> None:
    """Install the local control plane, or keep one running."""


def _describe(state: "State") -> None:
    say(f"The lab is up: Kubernetes {state.kubernetes}, {state.nodes:,} simulated nodes, {state.gpus:,} simulated GPUs")
    say(f"Components: {', '.join(state.processes)}. Logs: {state.logs}")
    click.echo(f"export KUBECONFIG={shlex.quote(state.kubeconfig)}")


@lab.command()
@_profile_argument
@_set_option
def up(source: str, overrides: tuple[str, ...]) -> None:
    """Start a lab with the nodes and settings of PROFILE, and print its kubeconfig's path."""
    from stormgpu.plan.build import make_plan
    from stormgpu.spec.load import load_profile
    from stormgpu.target import standing

    _describe(standing.up(make_plan(load_profile(source, overrides=overrides)).profile, say))


@lab.command()
def down() -> None:
    """Stop the lab, and delete its data and credentials."""
    from stormgpu.target import standing

    say("The lab is down" if standing.down() else "No lab was up")


@lab.command()
def status() -> int:
    """Say whether a lab is up. Exits with 4 if none is."""
    from stormgpu.target import standing

    if (state := standing.status()) and state.kubeconfig:
        _describe(state)
        return exits.PASS
    say("A lab is starting" if state else "No lab is up. Start one with `stormgpu lab up`.")
    return exits.TOOL_ERROR


@lab.command()
@_profile_argument
@_set_option
def install(source: str, overrides: tuple[str, ...]) -> None:
    """Install the programs that PROFILE needs, and print their folder. A run does this by itself."""
    import trio

    from stormgpu.lab.install import binaries
    from stormgpu.spec.load import load_profile

    click.echo(trio.run(binaries, load_profile(source, overrides=overrides).lab, say))
