"""`stormgpu lab`: a control plane that stays up, to look at with kubectl."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
@click.argument("source", metavar="[kubernetes|SCHEDULER|OPERATOR|PROFILE]", default="smoke")
@click.option(
    "--from",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Take the programs from this folder.",
)
@click.option("--image", "images", multiple=True, metavar="REF", help="Take them out of this image. May be repeated.")
@click.option("--manifest", metavar="FILE|URL", help="Take the CRDs from this release manifest.")
@click.option("--version", metavar="NAME", help="Its name under `lab`. A build of your own needs one.")
@click.option("--mirror", metavar="URL", help="For kubernetes: a copy of https://dl.k8s.io/release.")
@click.option("--etcd-mirror", metavar="URL", help="For kubernetes: a copy of the downloads of etcd's releases.")
@_set_option
@scheduler_option
def install(source: str, overrides: tuple[str, ...], scheduler: tuple[str, ...], **options: Any) -> None:
    """Install programs into the cache, and print their folder.

    With kubernetes: its official binaries and etcd's, checked against their checksums.
    With a SCHEDULER: its programs, by default from its official images and manifest at the pinned version.
    With an OPERATOR (jobset, trainer, lws or kuberay): its program, built from its Go module.
    With a PROFILE: what a run of it would install by itself.
    """
    import trio

    from stormgpu.lab import addons, downloads
    from stormgpu.lab.operators import OperatorRelease
    from stormgpu.plan.build import make_plan
    from stormgpu.schedulers.registry import adapter_class, adapter_for
    from stormgpu.spec import kubernetes
    from stormgpu.spec.language.lab import kubernetes_version, release
    from stormgpu.spec.plugins import scheduler_plugins
    from stormgpu.target import own_lab
    from stormgpu.workloads.registry import OPERATORS

    releases = {name: own for name in scheduler_plugins() if (own := adapter_class(name).release)}
    operators = {each.name: OperatorRelease(each) for each in OPERATORS}
    takers = {name: [*releases] for name in ("folder", "images", "manifest")}
    takers |= {
        "version": ["kubernetes", *releases, *operators],
        "mirror": ["kubernetes"],
        "etcd_mirror": ["kubernetes"],
    }
    for option in click.get_current_context().command.params:
        if options.get(str(option.name)) and source not in (names := takers[str(option.name)]):
            raise click.UsageError(f"{option.opts[0]} goes with {' or '.join(names)}.")
    if source not in takers["version"]:
        adapter = adapter_for(make_plan(read_profile(source, overrides + scheduler)))
        click.echo(trio.run(own_lab.install, adapter, say))
        return
    if overrides or scheduler:
        raise click.UsageError("--set and --scheduler go with a PROFILE.")
    if source == "kubernetes":
        version = _version(kubernetes_version, options["version"] or kubernetes.DEFAULT)
        click.echo(trio.run(downloads.install_official, version, options["mirror"], options["etcd_mirror"], say))
        return
    if source in operators:
        version = _version(release, options["version"] or str(operators[source].product.version))
        click.echo(trio.run(addons.addon_for, operators[source], version, say).folder)
        return
    if options["folder"] and options["images"]:
        raise click.UsageError("Give either --from or --image.")
    version = _version(release, options["version"] or str(releases[source].product.version))
    parts = options["folder"], options["images"], options["manifest"]
    click.echo(trio.run(addons.install, releases[source], version, *parts, say))


def _version(read: Callable[[str], str], text: str) -> str:
    try:
        return read(text)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--version") from None
