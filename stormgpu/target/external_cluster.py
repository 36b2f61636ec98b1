"""A user's cluster, from the first object that a run makes there to the last that it removes."""

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

import trio

from stormgpu.errors import StormError, ToolError, first_cause
from stormgpu.kube import labels
from stormgpu.kube.api import open_api
from stormgpu.kube.login import Login
from stormgpu.lab.settings import heartbeat_s
from stormgpu.rundir.directory import RunDir
from stormgpu.rundir.journal import Entry, Made
from stormgpu.rundir.manifest import Component, Timer, UsersCluster
from stormgpu.rundir.state import Access
from stormgpu.schedulers import containers
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.fit import Fit
from stormgpu.spec.site import Site
from stormgpu.target.cleanup import Cleanup
from stormgpu.target.cluster import MAX_IN_FLIGHT, Cluster, simulated_nodes
from stormgpu.target.contact import command_env


@dataclass(frozen=True)
class ExternalCluster:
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
        held_back = self.fit.preempts == "nobody" and "preemption" in adapter.uses
        own = [{"key": labels.SIMULATED, "operator": "Exists"}] if self.fit.simulated else []
        return UsersCluster(
            site=self.site,
            server=self.login.endpoint.url,
            uid=self.uid,
            identity=self.identity,
            nodes=[node.name for node in adapter.plan.nodes],
            tolerations=[*containers.tolerations(adapter.profile.pod, adapter.gpu), *own],
            turned_off=({"preemption": "preemption without --allow-preemption"} if held_back else {}) | self.turned_off,
        )

    @contextlib.asynccontextmanager
    async def lease(
        self, adapter: Adapter, directory: RunDir, logs: Path, say: Callable[[str], None]
    ) -> AsyncIterator[Cluster]:
        cleanup = Cleanup(adapter.run_id, self.site, directory, say)
        try:
            cleanup.state.create(Access(self.site.context, self.site.kubeconfig, self.uid))
        except ToolError:
            # In a pod there may be nowhere to write. Only a heal command would be lost for it.
            if any(fault.heal for fault in adapter.profile.faults):
                raise
        directory.journal.private = cleanup.state.journal
        directory.journal.append(Entry(made=self.made))
        with cleanup.state.in_use():
            try:
                async with self._connected(adapter, logs, say) as cluster:
                    yield cluster
            except Exception as error:
                # Said now, since a failure to clean up would take its place.
                if isinstance(cause := first_cause(error), StormError):
                    say(f"Stopping: {str(cause).splitlines()[0]}")
                raise
            finally:
                with trio.CancelScope(shield=True):
                    say("Cleaning up")
                    await cleanup.run(self.login)

    @contextlib.asynccontextmanager
    async def _connected(self, adapter: Adapter, logs: Path, say: Callable[[str], None]) -> AsyncIterator[Cluster]:
        async with contextlib.AsyncExitStack() as stack:
            api = await stack.enter_async_context(open_api(self.login, MAX_IN_FLIGHT))
            observer = await stack.enter_async_context(open_api(self.login))
            api.entitled = observer.entitled = True
            nodes = None
            if self.fit.simulated:
                beat_s = heartbeat_s(len(adapter.plan.nodes))
                nodes = await stack.enter_async_context(simulated_nodes(adapter, api, beat_s, logs, say))
            env = command_env(self.site)
            yield Cluster(
                None, nodes, self.timers, api, observer, adapter.run_id, env, self.components, self.static, self.leases
            )
