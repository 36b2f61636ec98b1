"""A real Kubernetes control plane, as child processes on loopback."""

import contextlib
import os
import shutil
import socket
from collections.abc import AsyncIterator, Callable, Collection
from pathlib import Path

import httpx
import msgspec
import trio

from stormgpu.errors import ToolError
from stormgpu.kube.endpoint import Address, Endpoint
from stormgpu.kube.transport import Pool, Reply
from stormgpu.lab import install, wiring
from stormgpu.lab.credentials import LOOPBACK, Authority
from stormgpu.lab.process import Process, log_tail, private_folder
from stormgpu.lab.relay import Relay
from stormgpu.lab.settings import Flags, behaviour
from stormgpu.rundir.manifest import Component, Timer
from stormgpu.spec.profile import LabSettings

CONTROLLERS = ("scheduler", "controller-manager")
_START_TIMEOUT_S = 90
_GOGC = "400"
_MEMORY_FOLDER = Path("/dev/shm")
_HEALTH = {"etcd": "/health", "apiserver": "/readyz", "controller-manager": "/healthz", "scheduler": "/readyz"}
_LEADER_GAUGES = {
    "etcd": b"\netcd_server_is_leader 1\n",
    "controller-manager": b'\nleader_election_master_status{name="kube-controller-manager"} 1\n',
    "scheduler": b'\nleader_election_master_status{name="kube-scheduler"} 1\n',
}


class Needs(msgspec.Struct, frozen=True, kw_only=True):
    """What a plan asks of the lab beyond its settings."""

    timers: dict[str, Timer]
    # The controllers that reach the API servers through relays.
    relayed: Collection[str] = ()
    # One more API server, for the recorder alone.
    observer: bool = False
    audit: bool = False


class Lab:
    """Processes and relays are listed by component and by replica name. The observer is in neither."""

    def __init__(
        self, settings: LabSettings, needs: Needs, programs: Path, logs: Path, stack: contextlib.ExitStack
    ) -> None:
        self._settings = settings
        self._programs = programs
        self._logs = logs
        self._stack = stack
        self._behaviour = behaviour(settings, needs.timers)
        # etcd syncs every write, and a slow disk would be measured as a slow scheduler.
        roomy = os.access(_MEMORY_FOLDER, os.W_OK) and shutil.disk_usage(_MEMORY_FOLDER).free > 3 << 30
        self._folder = stack.enter_context(private_folder(_MEMORY_FOLDER if roomy else None))
        self._ca, self._etcd_ca = Authority(self._folder, "cluster"), Authority(self._folder, "etcd")
        self._ports: dict[Process, int] = {}
        self.processes: dict[str, list[Process]] = {component: [] for component in install.PROGRAMS}
        self.relays: dict[str, Relay] = {}
        self.audit_logs: list[Path] = []
        self.on_exit: Callable[[Process, int], None] = lambda process, code: None

        replicas = settings.replicas
        counts = {"scheduler": replicas.scheduler, "controller-manager": replicas.controller_manager}
        audited = [f"{name}-{index}" for name in CONTROLLERS for index in range(counts[name])] if needs.audit else []
        etcd_ports = self._add_etcd()
        servers = [self._add_apiserver(index, etcd_ports, audited) for index in range(replicas.apiserver)]
        observer = [self._add_apiserver(0, etcd_ports, [], "observer")] if needs.observer else servers
        for component in CONTROLLERS:
            for index in range(counts[component]):
                self._add_controller(component, index, servers, component in needs.relayed or len(servers) > 1)
        self.endpoint = self._ca.endpoint("stormgpu", servers)
        self.observer = self._ca.endpoint("stormgpu", observer)
        self.kubeconfig = self._ca.kubeconfig("admin", servers[0])

    async def start(self, nursery: trio.Nursery) -> None:
        for relay in self.relays.values():
            await nursery.start(relay.serve)
        for stage in (("etcd", "apiserver", "observer"), CONTROLLERS):
            starting = [process for process in self._ports if process.component in stage]
            for process in starting:
                process.start()
            for process in starting:
                await self._await_start(process)
        for process in self._ports:
            nursery.start_soon(process.supervise, self._settings.restart_delay_s, lambda *exit: self.on_exit(*exit))

    async def describe(self) -> dict[str, Component]:
        return {
            component: Component(
                version=await install.version(self._programs / program),
                replicas=len(self.processes[component]),
                settings={**self._behaviour[component], "GOGC": _GOGC},
            )
            for component, program in install.PROGRAMS.items()
        }

    async def _ask(self, process: Process, path: str) -> Reply | None:
        """A GET on the process's own port, or None if it does not answer."""
        ca, user = (self._etcd_ca, "client") if process.component == "etcd" else (self._ca, "stormgpu")
        endpoint: Endpoint = ca.endpoint(user, [(LOOPBACK, self._ports[process])])
        with trio.move_on_after(2), contextlib.suppress(httpx.TransportError):
            async with Pool(endpoint, 1) as pool:
                return await pool.send("GET", path)
        return None

    async def healthy(self, process: Process) -> bool:
        reply = await self._ask(process, _HEALTH.get(process.component, "/readyz"))
        return reply is not None and reply.status == 200

    async def leads(self, process: Process) -> bool:
        """Asks the process itself. Where there is no election, every replica that answers leads."""
        gauge = _LEADER_GAUGES.get(process.component)
        if not gauge or (process.component == "scheduler" and not self._settings.leader_election):
            return await self.healthy(process)
        reply = await self._ask(process, "/metrics")
        return reply is not None and gauge in reply.body

    async def _await_start(self, process: Process) -> None:
        with trio.move_on_after(_START_TIMEOUT_S):
            while not await self.healthy(process):
                for other in self._ports:
                    other.raise_if_dead()
                await trio.sleep(0.1)
            return
        raise ToolError(f"{process.name} was not ready after {_START_TIMEOUT_S} s. {log_tail(process.log)}")

    def _port(self) -> int:
        """A free port. The socket never listens; it keeps others off the port while its owner is down."""
        holder = self._stack.enter_context(socket.socket())
        holder.bind((LOOPBACK, 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        return int(holder.getsockname()[1])

    def _add(self, component: str, index: int, port: int, flags: Flags, role: str | None = None) -> None:
        command = [str(self._programs / install.PROGRAMS[component])]
        command += [f"--{name}={value}" for name, value in (self._behaviour[component] | flags).items()]
        # The user's environment could hold proxies or ETCD_* settings.
        env = {"GOGC": _GOGC, "HOME": str(self._folder), "PATH": os.environ.get("PATH", os.defpath)}
        if os.uname().machine == "aarch64":
            env["ETCD_UNSUPPORTED_ARCH"] = "arm64"
        process = Process(role or component, index, command, env, self._logs)
        self._stack.callback(process.stop)
        self._ports[process] = port
        if not role:
            self.processes[component].append(process)

    def _add_etcd(self) -> list[int]:
        members = range(self._settings.replicas.etcd)
        clients, peers = [self._port() for _ in members], [self._port() for _ in members]
        for index in members:
            self._add("etcd", index, clients[index], wiring.etcd(index, clients, peers, self._etcd_ca, self._folder))
        return clients

    def _add_apiserver(self, index: int, etcd_ports: list[int], audited: list[str], role: str | None = None) -> Address:
        port = self._port()
        flags = wiring.apiserver("apiserver", port, self._ca, etcd_ports, self._etcd_ca)
        if audited:
            self.audit_logs.append(self._folder / f"audit-{index}.log")
            flags |= wiring.audit(self.audit_logs[-1], audited)
        self._add("apiserver", index, port, flags, role)
        return LOOPBACK, port

    def _add_controller(self, component: str, index: int, servers: list[Address], relayed: bool) -> None:
        name, port, server = f"{component}-{index}", self._port(), servers[0]
        if relayed:
            server = LOOPBACK, self._port()
            self.relays[name] = Relay(server, servers)
        self._add(component, index, port, wiring.controller(component, name, port, self._ca, server, self._folder))


@contextlib.asynccontextmanager
async def open_lab(settings: LabSettings, needs: Needs, logs: Path, say: Callable[[str], None]) -> AsyncIterator[Lab]:
    programs = await install.binaries(settings, say)
    say("Starting the control plane")
    with contextlib.ExitStack() as stack:
        lab = Lab(settings, needs, programs, logs, stack)
        async with trio.open_nursery() as nursery:
            await lab.start(nursery)
            yield lab
            nursery.cancel_scope.cancel()
