"""The options that aim a command at a user's cluster, and `stormgpu rbac`."""

import os
import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stormgpu.cli.messages import say
from stormgpu.cli.plan import Command, profile_options, read_profile
from stormgpu.cli.telemetry import telemetry_from, telemetry_options
from stormgpu.errors import InputError

if TYPE_CHECKING:
    from stormgpu.spec.profile import Profile
    from stormgpu.spec.site import Site, Telemetry

kubeconfig_option = click.option(
    "--kubeconfig",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Where the context is defined.  [default: KUBECONFIG, or ~/.kube/config]",
)


def limit_options(command: Command) -> Command:
    """What `site_for` takes, beyond the context."""
    for decorate in (
        click.option(
            "--allow-disruption",
            is_flag=True,
            help="Let faults hit the cluster's controllers, and nodes that run other people's pods.",
        ),
        click.option("--allow-node-repair", is_flag=True, help="Let faults last until a cloud rebuilds their nodes."),
        click.option("--allow-scale-up", is_flag=True, help="Let an autoscaler add nodes for the run's pods."),
        click.option("--allow-preemption", is_flag=True, help="Let the run's jobs preempt other people's."),
        click.option(
            "--simulate-nodes", is_flag=True, help="Add the profile's nodes to the cluster, and use only those."
        ),
        click.option(
            "--max-fault-nodes",
            type=click.IntRange(min=0),
            metavar="N",
            help="Break at most N nodes at once.  [default: 2]",
        ),
        click.option("--max-gpus", type=click.IntRange(min=1), metavar="N", help="Hold at most N GPUs at once."),
        click.option("--node-selector", metavar="SELECTOR", help="Load and break only these nodes, as in kubectl -l."),
    ):
        command = decorate(command)
    return command


def site_for(context: str, kubeconfig: Path | None, **limits: Any) -> "Site":
    from stormgpu.kube import kubeconfig as kubeconfigs
    from stormgpu.kube import selectors
    from stormgpu.spec.site import Site

    site = Site(
        context=context,
        kubeconfig=[str(path) for path in kubeconfigs.files(kubeconfig)],
        **{key: value for key, value in limits.items() if value is not None},
    )
    if site.simulate_nodes and (site.node_selector or site.max_gpus):
        raise click.UsageError("--node-selector and --max-gpus choose among real nodes; --simulate-nodes uses none.")
    try:
        if site.node_selector is not None:
            selectors.parse(site.node_selector)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--node-selector") from None
    return site


def optional_site(context: str | None, kubeconfig: Path | None, limits: dict[str, Any]) -> "Site | None":
    given = [key for key, value in {"kubeconfig": kubeconfig, **limits}.items() if value not in (None, False)]
    if context is None and given:
        raise click.UsageError(f"--{given[0].replace('_', '-')} needs --context: without that, a run uses a lab.")
    return None if context is None else site_for(context, kubeconfig, **limits)


def ask(question: str) -> None:
    if not os.isatty(0):
        raise InputError("there is no terminal to ask on, so nothing was done", "Pass --yes to go ahead.")
    if not click.confirm(question, err=True):
        say("Nothing was done.")
        raise click.Abort


def ask_about_commands(profiles: Iterable["Profile"], *, yes: bool) -> None:
    """A lab keeps all else to itself, but a fault's commands can reach anything that the user can."""
    faults = (fault for profile in profiles for fault in profile.faults)
    every = (words for f in faults for words in (f.inject, f.heal, f.confirm.command if f.confirm else None) if words)
    if commands := list(dict.fromkeys(map(shlex.join, every))):
        say("\n  ".join(["Faults will run these commands on this machine, as you:", *commands]))
        if not yes:
            ask("Run them?")


def print_yaml(objects: Iterable[dict[str, Any]]) -> None:
    import yaml

    class Plain(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
        def ignore_aliases(self, data: object) -> bool:
            return True

    # kubectl would take these for booleans and numbers, so they must be quoted.
    Plain.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^[yYnN]$"), list("yYnN"))
    Plain.add_implicit_resolver(
        "tag:yaml.org,2002:float", re.compile("^[-+.0-9][-+.0-9_eEoOxXbB]*$"), list("-+.0123456789")
    )
    yaml.dump_all(objects, sys.stdout, Plain, sort_keys=False, explicit_start=True)


def service_account(context: click.Context, _: click.Parameter, text: str) -> list[str]:
    if not re.fullmatch(r"[a-z0-9][-a-z0-9]*/[a-z0-9][-a-z0-9.]*", text):
        raise click.BadParameter("expected NAMESPACE/NAME, such as default/stormgpu")
    return text.split("/")


account_option = click.option(
    "--service-account",
    "account",
    default="default/stormgpu",
    show_default=True,
    callback=service_account,
    metavar="NAMESPACE/NAME",
    help="Who gets the printed roles.",
)


def print_rbac(
    profiles: Iterable["Profile"], site: "Site", telemetry: "Telemetry", account: list[str], purpose: str = ""
) -> None:
    from stormgpu.engine import footprint
    from stormgpu.kube import access
    from stormgpu.schedulers.manifests import guess
    from stormgpu.target import settings
    from stormgpu.target.observation import telemetry_needs

    needs = telemetry_needs(telemetry)
    for profile in profiles:
        adapter = footprint.sketch(profile, site, "rbac", newest=True)
        own, applied = ([guess(body) for body in bodies] for bodies in footprint.written(profile, adapter))
        # Whether these two are static pods is not known here, and usually they are.
        methods = footprint.methods(profile, site, ("kube-scheduler", "controller-manager"))
        made = footprint.made(adapter, profile, own, site, privileged=any(method.privileged for _, method in methods))
        needs |= footprint.needs(adapter, profile, made, methods, applied) | footprint.for_openshift(methods)
        needs |= settings.to_read(profile.scheduler)
    print_yaml(access.rbac(needs, *account, purpose=purpose))


@click.command()
@profile_options
@limit_options
@telemetry_options
@account_option
def rbac(
    source: str,
    seed: int | None,
    overrides: tuple[str, ...],
    faults: str | None,
    scheduler: tuple[str, ...],
    account: list[str],
    **limits: Any,
) -> None:
    """Print a service account with the least that it needs to run PROFILE with --context, and to clean up."""
    telemetry = telemetry_from(limits, needs_token=False)
    site = site_for("", None, **limits)
    profile = read_profile(source, overrides + scheduler, seed=seed, faults=faults, any_pool=True)
    print_rbac([profile], site, telemetry, account)
