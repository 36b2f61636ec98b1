"""A user's cluster, from the first object that a run makes there to the last that it removes."""

import contextlib
import shlex
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from datetime import UTC, datetime

import trio

from stormgpu.errors import StormError, ToolError, first_cause
from stormgpu.kube import labels
from stormgpu.kube.api import open_api
from stormgpu.kube.login import Login
from stormgpu.lab.settings import heartbeat_s
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.journal import Entry, Made
from stormgpu.rundir.manifest import Component, Timer, UsersCluster
from stormgpu.schedulers import containers
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.fit import Fit
from stormgpu.spec.site import Site
from stormgpu.target.cluster import MAX_IN_FLIGHT, Cluster, simulated_nodes
from stormgpu.target.contact import command_env, greet, identify, login_for
from stormgpu.target.sweep import Sweep


@dataclass(frozen=True)
class Visit:
    """What the preflight found, and the user agreed to."""

    site: Site
    login: Login
    identity: str
    fit: Fit
    made: list[Made]
    components: dict[str, Component]
    timers: dict[str, Timer]
    static: frozenset[str]
    leases: dict[str, tuple[str, str]]
    uid: str
    # Whether the nodes are simulated, by the run or by a lab.
    simulated: bool
    # By feature, the cluster's setting that turns it off.
    turned_off: dict[str, str]

    def record(self, adapter: Adapter) -> UsersCluster:
        profile, tenants = adapter.profile, adapter.plan.tenants
        held_back = self.fit.preempts == "nobody" and "preemption" in adapter.uses
        own = [{"key": labels.SIMULATED, "operator": "Exists"}] if self.fit.simulated else []
        ranks = {name: adapter.existing(name).priority for name in tenants}
        return UsersCluster(
            site=self.site,
            server=self.login.endpoint.url,
            uid=self.uid,
            identity=self.identity,
            nodes=[node.name for node in adapter.plan.nodes],
            tolerations=[*containers.tolerations(profile.pod), *own],
            accounts={name: adapter.account(name) for name in tenants},
            ranks={name: adapter.priorities.get(None, 0) if rank is None else rank for name, rank in ranks.items()},
            turned_off=({"preemption": "preemption without --allow-preemption"} if held_back else {}) | self.turned_off,
        )


class Unclean(ToolError):
    def __init__(self, problem: object, directory: RunDir) -> None:
        again = f"stormgpu clean {shlex.quote(directory.name)}"
        super().__init__(f"the cluster is not clean yet: {problem}", f"Put that right, and run `{again}`.")


async def _sweep(
    login: Login, site: Site, run_id: str, directory: RunDir, say: Callable[[str], None], commands: bool = True
) -> None:
    try:
        async with open_api(login) as api:
            api.entitled = True
            removed = await Sweep(api, run_id, directory.journal, say).clean(command_env(site), commands)
    except Exception as error:
        if not isinstance(cause := first_cause(error), ToolError):
            raise
        raise Unclean(cause, directory) from error
    silent = [entry for entry in directory.journal.read() if (entry.silent_until or 0) > time.time()]
    for entry in silent:
        until = f"{datetime.fromtimestamp(entry.silent_until or 0, UTC):%H:%M:%S}Z"
        say(f"Warning: {', '.join(entry.targets)} cannot hear us, and will heal on a timer at about {until}")
    left = "nothing else of the run is left" if silent else "nothing of the run is left"
    say(f"Removed {removed:,} objects; {left}" if removed else left.capitalize())


@contextlib.asynccontextmanager
async def open_visit(
    visit: Visit, adapter: Adapter, directory: RunDir, say: Callable[[str], None]
) -> AsyncIterator[Cluster]:
    directory.journal.append(Entry(made=visit.made))
    try:
        async with contextlib.AsyncExitStack() as stack:
            api = await stack.enter_async_context(open_api(visit.login, MAX_IN_FLIGHT))
            observer = await stack.enter_async_context(open_api(visit.login))
            api.entitled = observer.entitled = True
            nodes = None
            if visit.fit.simulated:
                beat_s = heartbeat_s(len(adapter.plan.nodes))
                nodes = await stack.enter_async_context(simulated_nodes(adapter, api, beat_s, directory.logs, say))
            env = command_env(visit.site)
            yield Cluster(None, nodes, visit.timers, api, observer, adapter.run_id, env, visit.static, visit.leases)
    except Exception as error:
        # Said now, since a failure to clean up would take its place.
        if isinstance(cause := first_cause(error), StormError):
            say(f"Stopping: {str(cause).splitlines()[0]}")
        raise
    finally:
        with trio.CancelScope(shield=True):
            say("Cleaning up")
            await _sweep(visit.login, visit.site, adapter.run_id, directory, say)


async def clean(
    directory: RunDir, cluster: UsersCluster, site: Site, commands: bool, say: Callable[[str], None]
) -> None:
    """On another cluster there would be nothing to find, which must not be taken for clean."""
    login = login_for(site)
    async with open_api(login) as api:
        await greet(api, site.context)
        if await identify(api) != cluster.uid:
            raise ToolError(
                f"the context {site.context} leads to another cluster than the run's, which was at {cluster.server}",
                "Name the right one with --context and --kubeconfig.",
            )
    await _sweep(login, site, directory.read_manifest().id, directory, say, commands)
