"""`stormgpu clean`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from stormgpu.cli.cluster import kubeconfig_option, site_for
from stormgpu.cli.messages import say
from stormgpu.cli.stores import local, remote_of, shown
from stormgpu.errors import InputError

if TYPE_CHECKING:
    from stormgpu.spec.site import Site


def _site(run_id: str, context: str | None, kubeconfig: Path | None, hint: str = "") -> "Site":
    """As the user says, or else as the user's own record of the run has it."""
    from stormgpu.rundir.state import PrivateState
    from stormgpu.spec.names import is_run_id
    from stormgpu.spec.site import Site

    access = PrivateState(run_id).access() if is_run_id(run_id) else None
    if access and not kubeconfig and all(Path(file).exists() for file in access.kubeconfig):
        return Site(context=context or access.context, kubeconfig=access.kubeconfig)
    if not (context := context or (access.context if access else None)):
        raise InputError(f"this account has no record of run {run_id}", f"Name its cluster with --context.{hint}")
    return site_for(context, kubeconfig)


@click.command()
@click.argument("where", metavar="[RUN]", required=False)
@click.option("--id", "run_id", metavar="ID", help="In place of a lost RUN: the label stormgpu.io/run of its objects.")
@click.option("--context", metavar="NAME", help="The run's cluster.  [default: the one that you gave the run]")
@kubeconfig_option
@click.option("--skip-commands", is_flag=True, help="Take `exec` faults for healed, and run none of their commands.")
def clean(
    where: str | None, run_id: str | None, context: str | None, kubeconfig: Path | None, skip_commands: bool
) -> None:
    """Heal what a run left broken, and remove all that it made. Safe to repeat."""
    import trio

    from stormgpu.rundir.directory import RunDir, repeats_in
    from stormgpu.target.cleanup import Cleanup

    if run_id is not None and where is None:
        trio.run(Cleanup(run_id, _site(run_id, context, kubeconfig), None, say, not skip_commands).afterwards, None)
        return
    if where is None or run_id is not None:
        raise click.UsageError("Give either a run directory or --id.")
    path = local(None, None, where)
    for directory in map(RunDir, repeats_in(path) or [path]):
        manifest, directory.name = directory.read_manifest(), shown(directory.path)
        with directory.in_use():
            if not (cluster := manifest.cluster) or manifest.recording:
                say(f"{directory.name} made nothing on a cluster of yours")
                continue
            if (store := remote_of(path)) and not manifest.ended:
                store.check_idle()
            site = _site(manifest.id, context, kubeconfig, f" It says that it ran at {cluster.server}.")
            trio.run(Cleanup(manifest.id, site, directory, say, not skip_commands).afterwards, cluster.uid)
