"""The commands that need no cluster: plan, list and schema."""

import heapq
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from stormgpu.spec.plugins import scheduler_plugins

if TYPE_CHECKING:
    from stormgpu.plan.build import Plan
    from stormgpu.plan.operations import Inject, Submit
    from stormgpu.spec.profile import Profile

Command = TypeVar("Command", bound=Callable[..., Any])


def _as_override(context: click.Context, _: click.Parameter, name: str | None) -> tuple[str, ...]:
    return (f"scheduler={name}",) if name else ()


scheduler_option = click.option(
    "--scheduler",
    type=click.Choice(list(scheduler_plugins())),
    callback=_as_override,
    help="The scheduler to test.  [default: the profile's, or kube]",
)


def profile_options(command: Command) -> Command:
    """Adds source, seed, overrides, faults, and scheduler as one more override."""
    for decorate in (
        scheduler_option,
        click.option("--faults", metavar="PLAN", help="Add a fault plan: a path or a shipped name."),
        click.option(
            "--set",
            "overrides",
            multiple=True,
            metavar="KEY=VALUE",
            help="Change a value of the profile, such as load.train.jobs=10. May be repeated.",
        ),
        click.option("--seed", type=int, metavar="N", help="Use this seed instead of the profile's."),
        click.argument("source", metavar="PROFILE"),
    ):
        command = decorate(command)
    return command


def read_profile(source: str, overrides: Sequence[str], **options: Any) -> "Profile":
    """With what its recording gives, if it replays one."""
    from stormgpu.spec.load import load_profile

    if not (profile := load_profile(source, overrides=overrides, **options)).written:
        return profile
    from stormgpu.judge.replay import profile as replay

    if scheduler := replay.scheduler_of(profile):
        profile = load_profile(source, overrides=[*overrides, f"scheduler={scheduler}"], **options)
    return replay.resolved(profile)


@click.command()
@profile_options
@click.option("--json", "as_json", is_flag=True, help="Print every operation, one JSON object a line.")
def plan(
    source: str, seed: int | None, overrides: Sequence[str], faults: str | None, scheduler: Sequence[str], as_json: bool
) -> None:
    """Show what a run would do, without a cluster.

    PROFILE is a path or a shipped name.
    """
    from stormgpu.cli.summary import summary
    from stormgpu.plan.build import make_plan
    from stormgpu.schedulers.registry import adapter_for

    planned = make_plan(read_profile(source, [*overrides, *scheduler], seed=seed, faults=faults))
    unsupported = (adapter := adapter_for(planned)).unsupported()
    if as_json:
        _print_operations(planned)
    else:
        click.echo("\n".join(summary(adapter)))
    for label, lines in (("note", planned.notes), ("warning", [*planned.warnings, *unsupported])):
        for line in lines:
            click.echo(f"{label}: {line}", err=as_json)


@click.command("list")
def list_shipped() -> None:
    """List the shipped profiles, fault plans, checks and recipes."""
    from stormgpu.spec.catalog import catalog
    from stormgpu.spec.load import shipped_fault_plans, shipped_profiles
    from stormgpu.spec.recipes import recipes

    sections = {
        "Profiles (stormgpu run NAME)": shipped_profiles(),
        "Fault plans (--faults NAME)": shipped_fault_plans(),
        "Checks": [(kind.name, kind.summary) for kind in catalog().values()],
        "Recipes (stormgpu sql RUN NAME)": [
            (name, " ".join([each.question, *(f"[--param {key}={value}]" for key, value in each.parameters.items())]))
            for name, each in recipes().items()
        ],
    }
    formatter = click.HelpFormatter()
    for heading, rows in sections.items():
        if rows:
            with formatter.section(heading):
                formatter.write_dl(rows)
    click.echo(formatter.getvalue(), nl=False)


@click.command()
@click.option("--views", is_flag=True, help="Print the reference of the SQL views instead, in Markdown.")
def schema(views: bool) -> None:
    """Print the JSON Schema of profiles, for editors."""
    from stormgpu.spec.language.documents import profile_schema
    from stormgpu.spec.views import reference

    click.echo(reference() if views else json.dumps(profile_schema(), indent=2))


def _print_operations(planned: "Plan") -> None:
    import msgspec

    operations: list[Iterator[Submit | Inject]] = [planned.jobs(), iter(planned.faults)]
    stdout = sys.stdout.buffer
    for operation in heapq.merge(*operations, key=lambda operation: operation.at_s):
        stdout.write(msgspec.json.encode(operation) + b"\n")
    stdout.flush()
