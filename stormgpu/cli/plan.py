"""The commands that need no cluster: plan, list and schema."""

import heapq
import itertools
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import click

from stormgpu.spec.components import SchedulerName

if TYPE_CHECKING:
    from stormgpu.plan.build import Plan
    from stormgpu.plan.operations import Inject, Submit
    from stormgpu.plan.survey import Demand
    from stormgpu.schedulers.adapter import Adapter
    from stormgpu.spec.profile import Profile

Command = TypeVar("Command", bound=Callable[..., Any])

_FAULTS_SHOWN = 20
_PACKINGS_SHOWN = 20


def _as_override(context: click.Context, _: click.Parameter, name: str | None) -> tuple[str, ...]:
    return (f"scheduler={name}",) if name else ()


scheduler_option = click.option(
    "--scheduler",
    type=click.Choice(get_args(SchedulerName)),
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
    from stormgpu.judge import replay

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
    from stormgpu.plan.build import make_plan
    from stormgpu.schedulers.registry import adapter_for

    planned = make_plan(read_profile(source, [*overrides, *scheduler], seed=seed, faults=faults))
    unsupported = (adapter := adapter_for(planned)).unsupported()
    if as_json:
        _print_operations(planned)
    else:
        click.echo("\n".join(_summary(adapter)))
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


def _summary(adapter: "Adapter") -> Iterator[str]:
    from stormgpu.cli import capacity

    planned = adapter.plan
    profile, survey = planned.profile, planned.survey
    yield f"{profile.name}: {' '.join(profile.description.split())}".removesuffix(": ")
    yield f"scheduler {profile.scheduler}, seed {profile.seed}, timeout {_time(profile.timeout_s)}"

    pools: dict[tuple[str, str], list[int]] = {}
    for node in planned.nodes:
        pools.setdefault((node.pool, node.model), []).append(node.gpus)
    yield from _table(
        ["pool (simulated)", "model", "nodes", "GPUs"], [[*pool, len(gpus), sum(gpus)] for pool, gpus in pools.items()]
    )
    yield from _table(
        ["load", "jobs", "pods", "GPUs", "GPU-seconds", "arrives"],
        [[name, d.jobs, d.pods, d.gpus, round(d.gpu_seconds), _span(d)] for name, d in survey.loads.items()],
    )
    quotas = {name: "none" if tenant.quota is None else tenant.quota for name, tenant in planned.tenants.items()}
    yield from _table(
        ["tenant", "jobs", "GPUs", "GPU-seconds", "quota"],
        [[name, d.jobs, d.gpus, round(d.gpu_seconds), quotas[name]] for name, d in survey.tenants.items()],
    )
    if packings := list(itertools.islice(capacity.rows(adapter), _PACKINGS_SHOWN + 1)):
        yield from _table(capacity.HEADER, packings[:_PACKINGS_SHOWN])
        if len(packings) > _PACKINGS_SHOWN:
            yield "and more, for rarer pods"
    if planned.faults:
        yield from _table(["fault", "at", "for", "target"], [fault_row(i) for i in planned.faults[:_FAULTS_SHOWN]])
        if len(planned.faults) > _FAULTS_SHOWN:
            yield f"and {len(planned.faults) - _FAULTS_SHOWN:,} more; --json lists them all"
    yield ""
    yield from _demand(survey.total, sum(node.gpus for node in planned.nodes))


def _demand(total: "Demand", capacity: int) -> Iterator[str]:
    ratio = f" ({total.gpus / capacity:,.2f}x)" if capacity else ""
    yield f"Demand: {total.jobs:,} jobs ask for {total.gpus:,} GPUs; capacity is {capacity:,}{ratio}."
    if total.gpus_forever:
        yield f"Jobs that never end ask for {total.gpus_forever:,} of them."
    if total.gpu_seconds and capacity:
        busy_s, window_s = total.gpu_seconds / capacity, total.last_s - total.first_s
        pace = f", and arrives within {_time(window_s)} ({busy_s / window_s:,.2f}x capacity)" if window_s else ""
        yield f"The work that ends would fill every GPU for {_time(busy_s)}{pace}."


def fault_row(inject: "Inject") -> list[str | int]:
    fault = inject.fault
    at = _time(inject.at_s)
    if when := fault.when:
        at += f", once {inject.trigger_pods:,} pods of {when.job or when.load or 'the run'} are {when.state}"
    if fault.kind == "admission-outage":
        target = fault.check or "every admission check"
    elif fault.kind == "object-create":
        target = ", ".join(f"{body['kind']}/{body['metadata']['name']}" for body in fault.manifest)
    elif fault.resource:
        path = "/".join(filter(None, (fault.resource, fault.name, fault.subresource)))
        target = f"{fault.target} ({fault.replica}): {' '.join(filter(None, (fault.verb, path)))}"
    elif not fault.breaks:
        target = (
            f"{fault.object or fault.tenant or fault.job}{'' if fault.quota is None else f', to {fault.quota:,} GPUs'}"
        )
    elif fault.kind in ("exec", "apply") and fault.target:
        target = fault.target
    elif fault.target:
        target = f"{fault.target} ({fault.replica})"
    elif fault.kind == "pod-kill":
        amount = f"{fault.share * 100:g}%" if fault.share else fault.count
        target = f"{amount} of the pods of {fault.job or fault.load or 'the run'}"
    elif fault.pick == "busiest":
        target = f"the busiest {inject.count:,} of {len(inject.nodes):,} nodes"
    else:
        target = ", ".join(inject.nodes[:4]) + (f" and {inject.count - 4:,} more" if inject.count > 4 else "")
    return [
        inject.id,
        at,
        "ever" if fault.for_s is None or not (fault.for_s or fault.breaks) else _time(fault.for_s),
        target,
    ]


def _span(demand: "Demand") -> str:
    return " to ".join(dict.fromkeys([_time(demand.first_s), _time(demand.last_s)]))


def _time(seconds: float) -> str:
    for unit, size in (("d", 86_400), ("h", 3_600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size, 1):g}{unit}"
    return f"{round(seconds, 2):g}s"


def _table(header: list[str], rows: list[list[Any]]) -> Iterator[str]:
    """Plain padded text: unlike a terminal table it never cuts a name short, whatever the width."""
    cells = [header, *([f"{cell:,}" if isinstance(cell, int) else cell for cell in row] for row in rows)]
    columns = [
        (max(len(row[index]) for row in cells), any(isinstance(row[index], int) for row in rows))
        for index in range(len(header))
    ]
    yield ""
    for row in cells:
        padded = (
            c.rjust(width) if numeric else c.ljust(width) for c, (width, numeric) in zip(row, columns, strict=True)
        )
        yield "  ".join(padded).rstrip()
