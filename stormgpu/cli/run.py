"""`stormgpu run`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stormgpu.cli import exits
from stormgpu.cli.cluster import ask, ask_about_commands, kubeconfig_option, limit_options, optional_site, print_yaml
from stormgpu.cli.judging import deliver
from stormgpu.cli.messages import complain, say
from stormgpu.cli.plan import profile_options, read_profile
from stormgpu.cli.shards import follow, shard_options, shards_from
from stormgpu.cli.stores import open_store
from stormgpu.cli.telemetry import telemetry_from, telemetry_options

if TYPE_CHECKING:
    from stormgpu.engine.shards import Shard
    from stormgpu.plan.build import Plan
    from stormgpu.rundir.store import Store
    from stormgpu.spec.profile import Profile
    from stormgpu.spec.site import Site
    from stormgpu.target.external_cluster import ExternalCluster


@click.command()
@profile_options
@click.option("--repeat", type=click.IntRange(min=1), metavar="N", help="Run the plan N times and compare the runs.")
@click.option("--out", metavar="DIR", help="The run directory, or a URI such as s3://bucket/run.  [default: runs/<id>]")
@click.option("--context", metavar="NAME", help="Run on this cluster of your kubeconfig, instead of in a lab.")
@kubeconfig_option
@click.option("--yes", "-y", is_flag=True, help="Go ahead without asking, on a cluster or with a fault's commands.")
@click.option("--dry-run", is_flag=True, help="Print the manifests, and change nothing.")
@limit_options
@telemetry_options
@shard_options
def run(
    source: str,
    seed: int | None,
    overrides: tuple[str, ...],
    faults: str | None,
    scheduler: tuple[str, ...],
    repeat: int | None,
    out: str | None,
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
    from stormgpu.engine.shards import check_divisible
    from stormgpu.judge.dry import try_users_sql
    from stormgpu.plan.build import make_plan
    from stormgpu.schedulers.registry import adapter_for

    telemetry = telemetry_from(limits, needs_token=not dry_run)
    shard, workers = shards_from(limits, context, out)
    site = optional_site(context, kubeconfig, limits)
    site = site and replace(site, workers=workers)
    overrides += scheduler + ((f"repeat={repeat}",) if repeat else ())
    real_nodes = bool(site and not site.simulate_nodes)
    profile = read_profile(source, overrides, seed=seed, faults=faults, any_pool=real_nodes)
    profile = replace(profile, telemetry=telemetry)
    try_users_sql(profile)
    run_id = new_id()
    store = open_store(out) if out and not dry_run else None
    if shard:
        check_divisible(profile)
    if store and site and shard and shard.number > 1:
        return follow(profile, site, shard, store)
    if store:
        store.check_free()
    if not site:
        plan, external = make_plan(profile), None
        adapter = adapter_for(plan, run_id)
        for warning in [*plan.warnings, *adapter.unsupported()]:
            say(f"Warning: {warning}")
        if dry_run:
            print_yaml(footprint.objects(adapter, None))
        else:
            ask_about_commands([profile], yes=yes)
    else:
        plan, external = _preflight(profile, site, run_id, dry_run=dry_run)
        if not (yes or dry_run):
            ask(f"Run this on {site.context}?")
    return exits.PASS if dry_run else _execute(plan, external, run_id, store, shard)


def _preflight(profile: "Profile", site: "Site", run_id: str, *, dry_run: bool) -> tuple["Plan", "ExternalCluster"]:
    import trio

    from stormgpu.cli.preflight import lines
    from stormgpu.engine import footprint
    from stormgpu.engine.preflight import look

    found = trio.run(look, profile, site, run_id)
    say("\n".join([*lines(found, profile.scheduler), ""]))
    if dry_run and found.adapter and found.external:
        print_yaml(footprint.objects(found.adapter, site, found.external.static))
    if found.obstacle:
        raise found.obstacle
    assert found.plan and found.external
    return found.plan, found.external


def _execute(
    plan: "Plan", external: "ExternalCluster | None", run_id: str, store: "Store | None", shard: "Shard | None"
) -> int:
    from stormgpu.campaign.repeats import Repeats
    from stormgpu.cli.display import open_display
    from stormgpu.cli.interrupts import Interrupts
    from stormgpu.engine.coordinator import Coordinator
    from stormgpu.target.own_lab import OwnLab

    def stop() -> None:
        repeats.interrupt()
        after = (
            f", and then run `stormgpu clean {shlex.quote(store.name if store else str(repeats.path))}`"
            if external
            else ""
        )
        display.say(f"Stopping the load, healing and judging. Ctrl-C again to quit{after}.")

    interrupts = Interrupts()
    with interrupts.handled():
        with open_display() as display:
            coordinator = Coordinator(shard, store, external, display.say) if shard and store and external else None
            out, command = store.folder if store else None, ["stormgpu", *sys.argv[1:]]
            repeats = Repeats(plan, external or OwnLab(), run_id, out, command, display, store, coordinator)
            failure = interrupts.run(repeats.execute, stop)
        if failure and not repeats.started:
            raise failure
        verdict = deliver(repeats.path, save=True).verdict if repeats.started else None
    if failure:
        complain(failure)
    return exits.code_for(verdict, error=bool(failure), interrupted=interrupts.came)
