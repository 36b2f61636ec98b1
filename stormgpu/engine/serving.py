"""The run's services: their creation, their demand, and the endpoints that stand in for theirs."""

import functools
import math
from collections import defaultdict

import trio

from stormgpu.capture.writer import CaptureWriter
from stormgpu.chaos.fault_context import FaultContext
from stormgpu.kube.server import answer_in_json
from stormgpu.lab.credentials import LOOPBACK
from stormgpu.schedulers import services

# A request that would queue for longer is turned away.
_LONGEST_QUEUE_S = 1.0


class Serving:
    def __init__(self, context: FaultContext, writer: CaptureWriter) -> None:
        self._context, self._writer = context, writer
        self._services = {service.name: service for service in context.adapter.profile.services}
        # By service, the URL of its endpoint, and when its replicas will have answered all that they have taken.
        self.urls: dict[str, str] = {}
        self._busy_until_s: defaultdict[str, float] = defaultdict(float)
        if (lab := context.cluster.lab) and lab.external_metrics:
            lab.external_metrics.read = self._demand

    async def create(self) -> None:
        for service in sorted(self._services.values(), key=lambda service: service.start_s):
            await self._writer.sleep_until(service.start_s)
            for resource, body in services.objects(self._context.adapter, service):
                await self._context.cluster.observer.ensure(resource, body)

    async def listen(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        """Only if some probe asks for a service."""
        if not any(probe.service for probe in self._context.adapter.profile.probes):
            task_status.started()
            return
        listeners = await trio.open_tcp_listeners(0, host=LOOPBACK)
        port = listeners[0].socket.getsockname()[1]
        self.urls = {name: f"http://{LOOPBACK}:{port}/{name}" for name in self._services}
        task_status.started()
        await trio.serve_listeners(functools.partial(answer_in_json, self._answer), listeners)

    def _demand(self, name: str) -> float | None:
        if not (service := self._services.get(name)) or not service.demand:
            return None
        now_s = self._writer.now()
        self._writer.tables["requests"].append(("demand", "Metric", name, 1, now_s, now_s, now_s, 200, "ok", ""))
        return service.demand_at(now_s)

    async def _answer(self, path: str) -> tuple[int, object]:
        name, now_s = path.removeprefix("/"), self._writer.now()
        ready = [replica for replica in self._context.live.replicas if replica.service.name == name and replica.ready]
        if not ready:
            return 503, {"status": "no replica is ready"}
        turn_s = max(now_s, self._busy_until_s[name])
        if turn_s - now_s > _LONGEST_QUEUE_S:
            return 503, {"status": "overloaded"}
        self._busy_until_s[name] = done_s = turn_s + 1 / (len(ready) * (ready[0].service.serves or math.inf))
        await self._writer.sleep_until(done_s)
        return 200, {"status": "ok", "service": name, "replicas": len(ready)}
