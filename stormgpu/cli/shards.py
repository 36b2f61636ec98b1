"""The options that spread a run over several processes, and the command that a worker's pod runs."""

import os
import re
from typing import TYPE_CHECKING, Any

import click

from stormgpu.cli import exits
from stormgpu.cli.cluster import service_account, site_for
from stormgpu.cli.plan import Command
from stormgpu.cli.stores import open_store
from stormgpu.errors import ToolError

if TYPE_CHECKING:
    from stormgpu.engine.shards import Shard
    from stormgpu.rundir.store import Store
    from stormgpu.spec.profile import Profile
    from stormgpu.spec.site import Site, Workers

_MOST = 256


def _shard(context: click.Context, _: click.Parameter, text: str | None) -> tuple[int, int] | None:
    """0 is another name for N, so that the index of an Indexed Job serves."""
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,3})/([0-9]{1,3})", text)
    if not match or not int(match[1]) <= int(match[2]) or not 1 <= int(match[2]) <= _MOST:
        raise click.BadParameter(f"expected I/N, such as 2/3, with I up to N and N up to {_MOST}")
    return int(match[1]) or int(match[2]), int(match[2])


def shard_options(command: Command) -> Command:
    for decorate in (
        click.option(
            "--worker-secret", metavar="NAME", help="A Secret beside that account, with the environment for --out."
        ),
        click.option(
            "--worker-account",
            default="default/stormgpu",
            show_default=True,
            callback=service_account,
            metavar="NAMESPACE/NAME",
            help="The workers' service account, and so their namespace.",
        ),
        click.option("--worker-image", metavar="IMAGE", help="This version of stormgpu, from deploy/Dockerfile."),
        click.option(
            "--workers", type=click.IntRange(1, _MOST), metavar="N", help="Send the load from N pods in the cluster."
        ),
        click.option("--shard", callback=_shard, metavar="I/N", help="Send part I of N of the load. Shard 1 leads."),
    ):
        command = decorate(command)
    return command


def shards_from(options: dict[str, Any], context: str | None, out: str | None) -> "tuple[Shard | None, Workers | None]":
    """Takes its own out of `options`."""
    from stormgpu.engine.shards import Shard
    from stormgpu.rundir.store import is_uri
    from stormgpu.spec.site import Workers

    keys = "shard", "workers", "worker_image", "worker_account", "worker_secret"
    shard, count, image, (namespace, account), secret = map(options.pop, keys)
    if (image or secret) and not count:
        raise click.UsageError("--worker-image and --worker-secret go with --workers.")
    if shard and count:
        raise click.UsageError("Give either --shard or --workers.")
    reachable = bool(out and (is_uri(out) or not count))
    needs = {
        "--context (`lab up` makes a cluster)": context,
        "an --out that pods can reach, such as s3://bucket/run" if count else "the same --out": reachable,
        "--worker-image": image or not count,
    }
    if (shard or count) and (missing := [words for words, given in needs.items() if not given]):
        raise click.UsageError(f"{'--workers needs' if count else 'Each shard needs'} {' and '.join(missing)}.")
    if not count:
        return shard and Shard(*shard), None
    assert image and out
    team = Workers(count=count, image=image, namespace=namespace, account=account, secret=secret, out=out)
    return Shard(0, count), team


def follow(profile: "Profile", site: "Site", shard: "Shard", store: "Store") -> int:
    """It gives no verdict, so 0 says only that it did its part."""
    from stormgpu.cli.display import open_display
    from stormgpu.cli.interrupts import Interrupts
    from stormgpu.engine.follower import Follower

    interrupts = Interrupts()
    with interrupts.handled(), open_display() as display:
        follower = Follower(profile, site, shard, store, display.say)
        problem = interrupts.run(follower.execute, follower.interrupt)
    if interrupts.came:
        return exits.INTERRUPTED
    if problem:
        raise ToolError(f"shard {shard.number} stopped after {follower.sent:,} jobs: {problem}")
    click.echo(f"Shard {shard.number} of {shard.of} sent {follower.sent:,} jobs. The lead gives the verdict.")
    return exits.PASS


@click.command(hidden=True)
@click.option("--shard", callback=_shard, required=True)
@click.option("--context", required=True)
@click.option("--out", required=True)
def worker(shard: tuple[int, int], context: str, out: str) -> int:
    """What the pods of `run --workers` run."""
    from stormgpu.engine.shards import Shard
    from stormgpu.target import workers

    profile = workers.unpacked(os.environ.get(workers.PROFILE_VARIABLE, ""))
    return follow(profile, site_for(context, None), Shard(*shard), open_store(out))
