"""A cluster that is ready for load, and the lab as one."""

import contextlib
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import trio

from stormgpu.errors import ToolError
from stormgpu.kube import labels, objects
from stormgpu.kube.api import Api, open_api
from stormgpu.kube.resources import NODES
from stormgpu.kube.watch import Change, Watch
from stormgpu.lab.lab import Lab, Requirements, open_lab
from stormgpu.lab.settings import autoscaler_timers, timers
from stormgpu.rundir.manifest import Timer
from stormgpu.schedulers.adapter import Adapter
from stormgpu.sim.protocol import Setup
from stormgpu.target.simulator import Simulator, open_simulator

MAX_IN_FLIGHT = 64


@dataclass
class Cluster:
    # None if it is a user's, and if the run has no simulated nodes of its own.
    lab: Lab | None
    nodes: Simulator | None
    timers: dict[str, Timer]
    # As any client sees the cluster.
    api: Api
    # Through an API server that no fault touches.
    observer: Api
    run_id: str
    # What points the user's commands at this cluster.
    command_env: dict[str, str]
    # The components that run as static pods.
    static: Collection[str] = ()
    # On a user's cluster, the namespace and name of each component's lease.
    leases: Mapping[str, tuple[str, str]] = field(default_factory=dict)


class _Admitted:
    """Learns when the node controller has lifted the not-ready taint from every node."""

    def __init__(self, count: int) -> None:
        self.names: set[str] = set()
        self.all = trio.Event()
        self._count = count

    def listed(self, listed: list[Change], missed_since: float | None) -> None:
        self.changed(listed)

    def changed(self, changes: list[Change]) -> None:
        for _, identity, raw in changes:
            if not any(taint.key.startswith("node.kubernetes.io/") for taint in objects.decode_node(raw).spec.taints):
                self.names.add(identity.name)
        if len(self.names) >= self._count:
            self.all.set()

    def connected(self, sent: float, status: int | None, problem: str) -> None:
        pass


def _needs(adapter: Adapter) -> Requirements:
    plan, settings = adapter.plan, adapter.profile.lab
    faults = [inject.fault for inject in plan.faults if inject.fault.breaks]
    replicated = any(settings.copies(component) > 1 for component in adapter.scheduler.controllers)
    autoscaling = any(service.autoscale for service in plan.profile.services)
    own_timers = adapter.timers() | (autoscaler_timers(settings) if autoscaling else {})
    return Requirements(
        scheduler=plan.profile.scheduler,
        release=adapter.release,
        timers=timers(settings, len(plan.nodes), faults=bool(faults)) | own_timers,
        configs=adapter.configs(),
        relayed={fault.target for fault in faults if fault.target and fault.kind in ("partition", "latency")},
        tapped={fault.target for fault in faults if fault.target and fault.resource},
        observer=any(fault.target == "apiserver" for fault in faults),
        audit=replicated or any(fault.target for fault in faults),
        metrics=bool(plan.profile.metrics),
        autoscaling=autoscaling,
    )


async def _await_nodes(api: Api, run_id: str, count: int) -> None:
    admitted = _Admitted(count)
    watch = Watch(api, NODES.path(), admitted, labelSelector=f"{labels.RUN}={run_id}")
    patience_s = 60 + count / 10
    await watch.list()
    with trio.move_on_after(patience_s):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch.follow)
            await admitted.all.wait()
            nursery.cancel_scope.cancel()
    if not admitted.all.is_set():
        raise ToolError(
            f"only {len(admitted.names)} of {count} nodes were ready after {patience_s:.0f} s",
            "See nodes.log among the run's logs, and the log of the controller manager.",
        )


@contextlib.asynccontextmanager
async def simulated_nodes(
    adapter: Adapter, api: Api, heartbeat_s: float, logs: Path, say: Callable[[str], None]
) -> AsyncIterator[Simulator]:
    plan = adapter.plan
    say(f"Adding {len(plan.nodes):,} simulated nodes with {sum(node.gpus for node in plan.nodes):,} GPUs")
    setup = Setup(
        endpoint=api.pool.login.endpoint,
        run_id=adapter.run_id,
        nodes=plan.nodes,
        heartbeat_s=heartbeat_s,
        dra=adapter.scheduler.traits.claims_gpus,
        tainted=bool(adapter.fit),
    )
    async with open_simulator(setup, logs) as nodes:
        await _await_nodes(api, adapter.run_id, len(plan.nodes))
        yield nodes


@contextlib.asynccontextmanager
async def open_cluster(adapter: Adapter, logs: Path, say: Callable[[str], None]) -> AsyncIterator[Cluster]:
    plan, needs = adapter.plan, _needs(adapter)
    async with (
        open_lab(plan.profile.lab, needs, logs, say) as lab,
        open_api(lab.endpoint, MAX_IN_FLIGHT) as api,
        open_api(lab.observer) as observer,
    ):
        heartbeat_s = needs.timers["node_heartbeat"].seconds
        async with simulated_nodes(adapter, api, heartbeat_s, logs, say) as nodes:
            yield Cluster(lab, nodes, needs.timers, api, observer, adapter.run_id, {"KUBECONFIG": lab.kubeconfig})
