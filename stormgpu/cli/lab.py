"""`stormgpu lab`: a control plane that stays up, to look at with kubectl."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stormgpu.cli import exits
from stormgpu.cli.messages import say
from stormgpu.cli.plan import read_profile, scheduler_option

if TYPE_CHECKING:
    from stormgpu.target.persistent_lab import LabState

_profile_argument = click.argument("source", metavar="[PROFILE]", default="smoke")
_set_option = click.option(
    "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override a setting, such as lab.kubernetes=1.33.4."
)


@click.group()
def lab() -> None:
    """Install the local control plane, or keep one running."""


def _describe(state: "LabState") -> None:
    say(f"The lab is up: Kubernetes {state.kubernetes}, {state.nodes:,} simulated nodes, {state.gpus:,} simulated GPUs")
    say(f"Components: {', '.join(state.processes)}. Logs: {state.logs}")
    click.echo(f"export KUBECONFIG={shlex.quote(state.kubeconfig)}")


@lab.command()
@_profile_argument
@_set_option
@scheduler_option
def up(source: str, overrides: tuple[str, ...], scheduler: tuple[str, ...]) -> None:
    """Start a lab with the nodes and settings of PROFILE, and print its kubeconfig's path."""
    from stormgpu.plan.build import make_plan
    from stormgpu.target import persistent_lab

    _describe(persistent_lab.up(make_plan(read_profile(source, overrides + scheduler)).profile, say))


@lab.command()
def down() -> None:
    """Stop the lab, and delete its data and credentials."""
    from stormgpu.target import persistent_lab

    say("The lab is down" if persistent_lab.down() else "No lab was up")


@lab.command()
def status() -> int:
    """Say whether a lab is up. Exits with 4 if none is."""
    from stormgpu.target import persistent_lab

    if (state := persistent_lab.status()) and state.kubeconfig:
        _describe(state)
        return exits.PASS
    say("A lab is starting" if state else "No lab is up. Start one with `stormgpu lab up`.")
    return exits.TOOL_ERROR


@lab.command()
@click.argument("source", metavar="[SCHEDULER|PROFILE]", default="smoke")
@click.option(
    "--from",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Take the programs from this folder.",
)
@click.option("--image", "images", multiple=True, metavar="REF", help="Take them out of this image. May be repeated.")
@click.option("--manifest", metavar="FILE|URL", help="Take the CRDs from this release manifest.")
@click.option("--version", metavar="NAME", help="Its name under lab.SCHEDULER. A build of your own needs one.")
@_set_option
@scheduler_option
def install(
    source: str,
    folder: Path | None,
    images: tuple[str, ...],
    manifest: str | None,
    version: str | None,
    overrides: tuple[str, ...],
    scheduler: tuple[str, ...],
) -> None:
    """Install programs into the cache, and print their folder.

    With a SCHEDULER: its programs, by default from its official images and manifest at the pinned version.
    With a PROFILE: what a run of it would install by itself.
    """
    import trio

    from stormgpu.lab import addons
    from stormgpu.lab.install import binaries
    from stormgpu.schedulers.registry import adapter_class
    from stormgpu.spec.language.lab import release
    from stormgpu.spec.plugins import scheduler_plugins

    releases = {name: own for name in scheduler_plugins() if (own := adapter_class(name).release)}
    if source not in releases:
        if folder or images or manifest or version:
            raise click.UsageError(f"--from, --image, --manifest and --version go with {' or '.join(releases)}.")
        profile = read_profile(source, overrides + scheduler)
        if profile.scheduler in releases:
            trio.run(addons.addon_for, releases[profile.scheduler], profile.lab, say)
        click.echo(trio.run(binaries, profile.lab, say))
        return
    if (folder and images) or overrides or scheduler:
        raise click.UsageError(
            "Give either --from or --image." if folder and images else "--set and --scheduler go with a PROFILE."
        )
    try:
        version = release(version or str(releases[source].scheduler.version))
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--version") from None
    click.echo(trio.run(addons.install, releases[source], version, folder, images, manifest, say))
