"""Asks a process whether it is well, and whether it leads."""

import contextlib

import httpx
import trio

from stormgpu.kube.endpoint import Endpoint
from stormgpu.kube.transport import Pool, Reply
from stormgpu.lab.process import Process

_HEALTH = {"etcd": "/health", "controller-manager": "/healthz"}
_LEADER_GAUGES = {
    "etcd": b"\netcd_server_is_leader 1\n",
    "controller-manager": b'\nleader_election_master_status{name="kube-controller-manager"} 1\n',
    "kube-scheduler": b'\nleader_election_master_status{name="kube-scheduler"} 1\n',
}
# The probes of a scheduler's own programs would serve anyone, so they are off, and client-go's log has to tell instead.
_STANDS = b"attempting to acquire leader lease"
_ELECTED = b"successfully acquired lease"


class HealthProbe:
    def __init__(self, process: Process, endpoint: Endpoint | None, *, elects: bool, webhook: bool = False) -> None:
        self._process = process
        self._endpoint = endpoint
        self._elects = elects
        # From a webhook server, any answer will do.
        self._webhook = webhook

    async def healthy(self) -> bool:
        component = self._process.component
        if not self._endpoint:
            return not self._process.frozen and self._process.has_logged(_STANDS if self._elects else b"")
        reply = await self._ask(self._endpoint, _HEALTH.get(component, "/readyz"))
        return reply is not None and (reply.status == 200 or self._webhook)

    async def answers(self) -> bool:
        return bool(self._endpoint and await self._ask(self._endpoint, "/version"))

    async def leads(self) -> bool:
        """Where there is no election, every replica that answers leads."""
        if not self._elects:
            return await self.healthy()
        if self._endpoint and (gauge := _LEADER_GAUGES.get(self._process.component)):
            reply = await self._ask(self._endpoint, "/metrics")
            return reply is not None and gauge in reply.body
        # One that is deposed exits, unless it is frozen.
        return not self._process.frozen and self._process.has_logged(_ELECTED)

    async def _ask(self, endpoint: Endpoint, path: str) -> Reply | None:
        with trio.move_on_after(2), contextlib.suppress(httpx.TransportError):
            async with Pool(endpoint, 1) as pool:
                return await pool.send("GET", path)
        return None
