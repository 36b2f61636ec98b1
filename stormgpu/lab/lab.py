"""A real Kubernetes control plane, as child processes on loopback."""

import contextlib
import functools
import os
import shutil
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from pathlib import Path

import msgspec
import trio

from stormgpu.errors import ToolError
from stormgpu.kube.api import Json, open_api
from stormgpu.kube.endpoint import Address, Endpoint
from stormgpu.kube.resources import CONFIG_MAPS, CRDS, Resource
from stormgpu.lab import install, wiring
from stormgpu.lab.addons import addon_for, terse
from stormgpu.lab.api_proxy import ApiProxy
from stormgpu.lab.cache import Say
from stormgpu.lab.credentials import LOOPBACK, Authority
from stormgpu.lab.external_metrics import ExternalMetrics
from stormgpu.lab.probes import HealthProbe
from stormgpu.lab.process import Process, log_tail, private_folder
from stormgpu.lab.relay import Relay
from stormgpu.lab.release import Addon, Launch, ProgramReplica, Release
from stormgpu.lab.settings import Behaviour, Tuning, behaviour, elects
from stormgpu.rundir.manifest import Component, Timer
from stormgpu.spec.profile import LabSettings
from stormgpu.spec.schedulers import scheduler_named

_START_TIMEOUT_S = 90
_GOGC = "400"
_MEMORY_FOLDER = Path("/dev/shm")


class Requirements(msgspec.Struct, frozen=True, kw_only=True):
    """What a plan asks of the lab beyond its settings."""

    scheduler: str
    # None for a scheduler that is part of Kubernetes.
    release: Release | None = None
    timers: dict[str, Timer]
    # Those that only the release's programs have, or have otherwise.
    release_timers: dict[str, Timer] = {}
    # By component, what its configuration file should say.
    configs: dict[str, Json] = {}
    # The controllers that reach the API servers through relays.
    relayed: Collection[str] = ()
    # Those whose requests are read on the way.
    proxied: Collection[str] = ()
    # One more API server, for the recorder alone.
    observer: bool = False
    audit: bool = False
    metrics: bool = False
    autoscaling: bool = False


class Lab:
    """Processes and relays are listed by component and by replica name. The observer is in neither."""

    def __init__(
        self,
        settings: LabSettings,
        needs: Requirements,
        binaries: Path,
        addon: Addon | None,
        logs: Path,
        stack: contextlib.ExitStack,
    ) -> None:
        self._settings, self._needs, self._logs, self._stack = settings, needs, logs, stack
        self.addon = addon
        self._versions = addon.versions if addon else {}
        self._programs = {component: binaries / name for component, name in install.PROGRAMS.items()}
        self._programs |= {component: Path(addon.folder, component) for component in addon.versions} if addon else {}
        self._behaviour = {component: self._behaviour_of(component) for component in self._programs}
        self._scheduler = scheduler_named(needs.scheduler)
        # etcd syncs every write, and a slow disk would be measured as a slow scheduler.
        roomy = os.access(_MEMORY_FOLDER, os.W_OK) and shutil.disk_usage(_MEMORY_FOLDER).free > 3 << 30
        self._folder = stack.enter_context(private_folder(_MEMORY_FOLDER if roomy else None))
        self._ca, self._etcd_ca = Authority(self._folder, "cluster"), Authority(self._folder, "etcd")
        self._webhook_ports: list[int] = []
        self.controllers = self._scheduler.controllers
        self.probes: dict[Process, HealthProbe] = {}
        self.processes: dict[str, list[Process]] = {component: [] for component in self._programs}
        self.relays: dict[str, Relay] = {}
        self.proxies: dict[str, ApiProxy] = {}
        # By replica, where the deciding scheduler serves its metrics.
        self.metrics: dict[str, Endpoint] = {}
        self.external_metrics = ExternalMetrics(self._port(), self._ca) if needs.autoscaling else None
        self.audit_logs: list[Path] = []
        self.on_exit: Callable[[Process, int], None] = lambda process, code: None

        replicas = [(component, index) for component in self.controllers for index in range(settings.copies(component))]
        audited = [f"{component}-{index}" for component, index in replicas] if needs.audit else []
        etcd_ports = self._add_etcd()
        servers = [self._add_apiserver(index, etcd_ports, audited) for index in range(settings.copies("apiserver"))]
        observer = [self._add_apiserver(0, etcd_ports, [], "observer")] if needs.observer else servers
        for component, index in replicas:
            self._add_controller(component, index, servers)
        self._definitions: list[tuple[Resource, Json]] = []
        decider = self._scheduler.decider
        config = self._behaviour[decider.name].config
        if addon and needs.release:
            self._definitions = needs.release.objects(addon, self._ca, config, self._webhook_port())
        if decider.config_map:
            metadata = {"name": decider.config_map, "namespace": wiring.LEASE_NAMESPACE}
            text = msgspec.yaml.encode(config).decode()
            self._definitions.append((CONFIG_MAPS, {"metadata": metadata, "data": {"config.yaml": text}}))
        self.endpoint = self._ca.endpoint("stormgpu", servers)
        self.observer = self._ca.endpoint("stormgpu", observer)
        self.kubeconfig = self._ca.kubeconfig("admin", servers[0])

    async def start(self, nursery: trio.Nursery) -> None:
        for serve in (
            *(proxy.serve for proxy in self.proxies.values()),
            *(relay.serve for relay in self.relays.values()),
        ):
            await nursery.start(serve)
        await self._define(self._start_all(("etcd", "apiserver", "observer")))
        if self.external_metrics:
            await nursery.start(self.external_metrics.serve)
            async with open_api(self.endpoint) as api:
                await self.external_metrics.register(api)
        # Only now, since the controller manager's garbage collector looks for new kinds only every 30 s.
        await self._await_all(self._start_all(self.controllers))
        for component in self._versions:
            await self._await(self.processes[component][0], functools.partial(self._led, component))
        for process in self.probes:
            nursery.start_soon(process.supervise, self._settings.restart_delay_s, lambda *exit: self.on_exit(*exit))

    async def describe(self) -> dict[str, Component]:
        return {
            component: Component(
                version=self._versions.get(component) or await install.version(program),
                replicas=len(self.processes[component]),
                settings={**self._behaviour[component].flags, "GOGC": _GOGC},
                config=self._behaviour[component].config,
            )
            for component, program in self._programs.items()
        }

    def _behaviour_of(self, component: str) -> Behaviour:
        needs, settings = self._needs, self._settings
        tuned, timers = behaviour, needs.timers
        if needs.release and component in self._versions:
            tuned, timers = needs.release.behaviour, timers | needs.release_timers
        tuning = Tuning(elects(component, needs.scheduler, settings), settings.rate_limits == "lifted", timers)
        flags, config = tuned(component, tuning, needs.configs.get(component, {}))
        return Behaviour(flags | settings.flags.get(component, {}), config)

    def _start_all(self, components: Collection[str]) -> list[Process]:
        starting = [process for process in self.probes if process.component in components]
        for process in starting:
            process.start()
        return starting

    async def _await_all(self, processes: list[Process]) -> None:
        for process in processes:
            await self._await(process, self.probes[process].healthy)

    async def _led(self, component: str) -> bool:
        return any([await self.probes[process].leads() for process in self.processes[component]])

    async def _await(self, process: Process, ready: Callable[[], Awaitable[bool]]) -> None:
        with trio.move_on_after(_START_TIMEOUT_S):
            while not await ready():
                self.raise_if_dead()
                await trio.sleep(0.1)
            return
        raise ToolError(f"{process.name} was not ready after {_START_TIMEOUT_S} s. {log_tail(process.log)}")

    def raise_if_dead(self) -> None:
        for process in self.probes:
            process.raise_if_dead()

    async def _define(self, servers: list[Process]) -> None:
        """An API server takes CRDs seconds before it is ready."""
        kinds = [body for resource, body in self._definitions if resource is CRDS]
        first = self.processes["apiserver"][0]
        await self._await(first, self.probes[first].answers)
        async with open_api(self.endpoint) as api:
            api.entitled = True
            for body in kinds:
                await api.ensure(CRDS, terse(body))
            await self._await_all(servers)
            for resource, body in self._definitions:
                if resource is not CRDS:
                    await api.ensure(resource, body)
            for spec in (body["spec"] for body in kinds):
                version = next(each["name"] for each in spec["versions"] if each["storage"])
                await api.await_served(Resource("", f"{spec['group']}/{version}", spec["names"]["plural"]))

    def _port(self) -> int:
        """A free port. The socket never listens; it keeps others off the port while its owner is down."""
        holder = self._stack.enter_context(socket.socket())
        holder.bind((LOOPBACK, 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        return int(holder.getsockname()[1])

    def _add(self, component: str, index: int, port: int | None, launch: Launch, role: str | None = None) -> None:
        command = [str(self._programs[component])]
        command += [f"--{name}={value}" for name, value in (self._behaviour[component].flags | launch.flags).items()]
        # The user's environment could hold proxies or ETCD_* settings.
        env = {"GOGC": _GOGC, "HOME": str(self._folder), "PATH": os.environ.get("PATH", os.defpath), **launch.env}
        if os.uname().machine == "aarch64":
            env["ETCD_UNSUPPORTED_ARCH"] = "arm64"
        process = Process(role or component, index, command, env, self._logs)
        self._stack.callback(process.stop)
        ca, user = (self._etcd_ca, "client") if component == "etcd" else (self._ca, "stormgpu")
        elected = elects(component, self._needs.scheduler, self._settings)
        endpoint = ca.endpoint(user, [(LOOPBACK, port)]) if port else None
        self.probes[process] = HealthProbe(process, endpoint, elects=elected, webhook=bool(launch.webhook_port))
        if not role:
            self.processes[component].append(process)

    def _add_etcd(self) -> list[int]:
        members = range(self._settings.copies("etcd"))
        clients, peers = [self._port() for _ in members], [self._port() for _ in members]
        for index in members:
            flags = wiring.etcd(index, clients, peers, self._etcd_ca, self._folder)
            self._add("etcd", index, clients[index], Launch(flags))
        return clients

    def _add_apiserver(self, index: int, etcd_ports: list[int], audited: list[str], role: str | None = None) -> Address:
        port = self._port()
        flags = wiring.apiserver("apiserver", port, self._ca, etcd_ports, self._etcd_ca)
        flags |= wiring.aggregation(self._ca) if self.external_metrics else {}
        if audited:
            self.audit_logs.append(self._folder / f"audit-{index}.log")
            flags |= wiring.audit(self.audit_logs[-1], audited)
        self._add("apiserver", index, port, Launch(flags), role)
        return LOOPBACK, port

    def _add_controller(self, component: str, index: int, servers: list[Address]) -> None:
        """The API server knows it by its replica's name."""
        name, config = f"{component}-{index}", self._behaviour[component].config
        if component in self._needs.proxied:
            self.proxies[name] = ApiProxy((LOOPBACK, self._port()), servers, self._ca.file, self._ca.identity(name))
            servers = [self.proxies[name].address]
        server = servers[0]
        if component in self._needs.relayed or len(servers) > 1:
            server = LOOPBACK, self._port()
            self.relays[name] = Relay(server, servers)
        kubeconfig, folder = self._ca.kubeconfig(name, server), self._folder / name
        folder.mkdir()
        if (release := self._needs.release) and component in self._versions:
            if metrics := self._port() if self._needs.metrics else None:
                # It makes up its certificate, if it has one.
                plain = not release.guards_metrics
                self.metrics[name] = Endpoint(addresses=((LOOPBACK, metrics),), plain=plain, insecure=True)
            launch = release.launch(
                ProgramReplica(component, config, kubeconfig, folder, self._ca, metrics, self._port)
            )
            self._webhook_ports += filter(None, [launch.webhook_port])
            self._add(component, index, launch.webhook_port, launch)
            return
        port = self._port()
        if component == self._scheduler.decider.name:
            self.metrics[name] = self._ca.endpoint("stormgpu", [(LOOPBACK, port)])
        flags = wiring.controller(component, config, port, self._ca, kubeconfig, folder)
        self._add(component, index, port, Launch(flags))

    def _webhook_port(self) -> int | None:
        """With several replicas, a relay stands in for their Service."""
        if len(self._webhook_ports) <= 1:
            return next(iter(self._webhook_ports), None)
        address = LOOPBACK, self._port()
        self.relays["webhook"] = Relay(address, [(LOOPBACK, port) for port in self._webhook_ports])
        return address[1]


@contextlib.asynccontextmanager
async def open_lab(settings: LabSettings, needs: Requirements, logs: Path, say: Say) -> AsyncIterator[Lab]:
    addon = await addon_for(needs.release, settings, say) if needs.release else None
    binaries = await install.binaries(settings, say)
    say("Starting the control plane")
    with contextlib.ExitStack() as stack:
        lab = Lab(settings, needs, binaries, addon, logs, stack)
        async with trio.open_nursery() as nursery:
            await lab.start(nursery)
            yield lab
            nursery.cancel_scope.cancel()
