"""Reads every source of GPU samples into the capture. One that fails leaves a gap, and is tried again."""

import functools
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

import httpx
import msgspec
import pyarrow as pa
import trio

from stormgpu.capture.gpus import frames, secret
from stormgpu.capture.gpus.agent import Clock
from stormgpu.capture.gpus.dcgm import Exporter
from stormgpu.capture.gpus.local import node_name, open_sampler
from stormgpu.capture.writer import CaptureWriter
from stormgpu.kube.api import Api, ApiError, Json, explanation
from stormgpu.kube.endpoint import Endpoint
from stormgpu.kube.resources import PODS
from stormgpu.kube.transport import Pool
from stormgpu.rundir import tables
from stormgpu.spec.site import AGENT_PORT, Pods, Telemetry

_SILENCE_S = 10
_CLOCK_EVERY_S = 60
_CLOCK_TRIES = 5
_LOOK_EVERY_S = 10
_LONGEST_PAUSE_S = 30
_SCRAPES_PER_S = 20
_DCGM_PORT = 9400
_FAILURES = httpx.HTTPError, ApiError, ValueError, trio.TooSlowError


class _Line(NamedTuple):
    """The way to one source."""

    name: str
    # Calls its argument whenever it has heard from the source.
    read: Callable[[Callable[[], None]], Awaitable[None]]


class Collector:
    def __init__(self, telemetry: Telemetry, writer: CaptureWriter, api: Api, say: Callable[[str], None]) -> None:
        self._telemetry, self._writer, self._api, self._say = telemetry, writer, api, say
        self._exporters = 0
        self._token = secret.token() if telemetry.agents else ""
        self._authority = secret.certificate(self._token)[0] if self._token else None

    async def collect(self) -> None:
        async with trio.open_nursery() as nursery:
            if self._telemetry.nvml:
                nursery.start_soon(self._keep, _Line("this machine", self._read_local))
            for agent in self._telemetry.agents:
                if isinstance(agent, Pods):
                    nursery.start_soon(self._follow_pods, agent, self._agent_in)
                else:
                    endpoint = Endpoint(addresses=(agent,), ca=self._authority, server_name=secret.SERVER_NAME)
                    read = functools.partial(self._read_agent, functools.partial(self._pool, endpoint), "")
                    nursery.start_soon(self._keep, _Line(f"the agent at {endpoint.host}", read))
            for url in self._telemetry.dcgm:
                if isinstance(url, Pods):
                    nursery.start_soon(self._follow_pods, url, self._exporter_in)
                else:
                    nursery.start_soon(self._keep, _Line(url, functools.partial(self._read_url, url, Exporter(None))))

    def _pool(self, to: Endpoint | None = None) -> Pool:
        return Pool(to or self._api.pool.login, 1, f"{secret.HEADER}: {self._token}\r\n")

    def _gap(self, since_s: float, reason: str) -> None:
        self._writer.gap(frames.KIND, since_s, reason)

    async def _keep(self, line: _Line) -> None:
        heard_s, failures, problem = self._writer.now(), 0, ""

        def heard() -> None:
            nonlocal heard_s, failures
            if failures:
                self._gap(heard_s, problem)
            heard_s, failures = self._writer.now(), 0

        try:
            while True:
                try:
                    await line.read(heard)
                    return
                except _FAILURES as error:
                    why = (
                        "the token is wrong"
                        if "CERTIFICATE_VERIFY_FAILED" in str(error) and "agent" in line.name
                        else error
                    )
                    problem = f"no GPU samples from {line.name}: {str(why) or 'it does not answer'}"
                if not failures:
                    self._say(f"Warning: {problem}")
                self._gap(heard_s, problem)
                heard_s, failures = self._writer.now(), failures + 1
                await trio.sleep(min(2.0 ** min(failures - 2, 10), _LONGEST_PAUSE_S))
        finally:
            if failures:
                self._gap(heard_s, problem)

    async def _follow_pods(self, pods: Pods, line_to: Callable[[Json], _Line]) -> None:
        """Through the API server, which can reach a pod from wherever we are."""
        kept: dict[str, trio.CancelScope] = {}

        async def keep(pod: Json, scope: trio.CancelScope) -> None:
            with scope:
                await self._keep(line_to(pod))

        async with trio.open_nursery() as nursery:
            warned = False
            while True:
                since_s, problem = self._writer.now(), "none is running"
                try:
                    listed = await self._api.items(PODS.path(pods.namespace), labelSelector=pods.selector)
                    now = {pod["metadata"]["uid"]: pod for pod in listed if pod["status"].get("phase") == "Running"}
                    for uid in kept.keys() - now.keys():
                        kept.pop(uid).cancel()
                    for uid in now.keys() - kept.keys():
                        nursery.start_soon(keep, now[uid], kept.setdefault(uid, trio.CancelScope()))
                except ApiError as error:
                    problem = str(error)
                if not kept:
                    self._gap(
                        since_s, reason := f"no GPU samples from pods {pods.selector} in {pods.namespace}: {problem}"
                    )
                    if not warned:
                        self._say(f"Warning: {reason}")
                warned = not kept
                await trio.sleep(_LOOK_EVERY_S)

    def _agent_in(self, pod: Json) -> _Line:
        read = functools.partial(self._read_agent, self._pool, _proxy(pod, "https:", AGENT_PORT))
        return _Line(f"the agent {pod['metadata']['name']}", read)

    def _exporter_in(self, pod: Json) -> _Line:
        async def fetch() -> str:
            return (
                await self._api.call("GET", f"{_proxy(pod, '', _DCGM_PORT)}/metrics", accept="*/*", patience_s=0)
            ).text

        return _Line(pod["metadata"]["name"], functools.partial(self._scrape, fetch, Exporter(pod["spec"]["nodeName"])))

    async def _read_local(self, heard: Callable[[], None]) -> None:
        decoder = frames.Decoder()
        async with open_sampler(self._telemetry.rate, node_name(), Path("/proc")) as stream:
            async for data in stream:
                heard()
                if not self._store(decoder, bytes(data), self._writer.now() - time.monotonic()):
                    return
        raise ValueError("its sampler stopped")

    async def _read_agent(self, connect: Callable[[], Pool], root: str, heard: Callable[[], None]) -> None:
        decoder = frames.Decoder()
        with trio.fail_after(_SILENCE_S) as silence:
            async with connect() as pool:
                offset_s, measured_s = await self._measure_clock(pool, root), self._writer.now()
                async with pool.stream(f"{root}/samples?rate={self._telemetry.rate}") as stream:
                    if stream.status != 200:
                        raise ValueError(explanation((await stream.read_reply()).body))
                    while data := await stream.read_some():
                        silence.relative_deadline = _SILENCE_S
                        heard()
                        if not self._store(decoder, data, offset_s):
                            return
                        if self._writer.now() - measured_s > _CLOCK_EVERY_S:
                            offset_s, measured_s = await self._measure_clock(pool, root), self._writer.now()
        raise ValueError("it closed the stream")

    async def _measure_clock(self, pool: Pool, root: str) -> float:
        """What turns its monotonic times into ours, from the quickest of a few round trips."""
        tries = []
        for _ in range(_CLOCK_TRIES):
            sent_s = self._writer.now()
            reply = await pool.send("GET", f"{root}/clock")
            if reply.status != 200:
                raise ValueError(explanation(reply.body))
            trip_s = self._writer.now() - sent_s
            tries.append((trip_s, sent_s + trip_s / 2, msgspec.json.decode(reply.body, type=Clock)))
        trip_s, t_s, clock = min(tries, key=lambda each: each[0])
        self._writer.tables["clocks"].append((t_s, clock.node, clock.unix - self._writer.started_at - t_s, trip_s))
        return t_s - clock.monotonic

    def _store(self, decoder: frames.Decoder, data: bytes, offset_s: float) -> bool:
        """Whether more is to come."""
        for table, batch in decoder.feed(data):
            self._writer.tables[table].append_batch(tables.shifted(batch, offset_s))
            for event in batch.to_pylist() if table == "gpu_events" else ():
                if event["kind"] == "unavailable":
                    self._say(f"No GPU samples from {event['node']}: it has {event['detail']}")
                    return False
        return True

    async def _read_url(self, url: str, exporter: Exporter, heard: Callable[[], None]) -> None:
        async with httpx.AsyncClient(timeout=_SILENCE_S, trust_env=False, verify=url.startswith("https")) as client:

            async def fetch() -> str:
                reply = await client.get(url)
                if not reply.is_success:
                    raise ValueError(f"it answered {reply.status_code}")
                return reply.text

            await self._scrape(fetch, exporter, heard)

    async def _scrape(self, fetch: Callable[[], Awaitable[str]], exporter: Exporter, heard: Callable[[], None]) -> None:
        self._exporters += 1
        try:
            while True:
                for table, rows in zip(("gpu_samples", "gpu_events"), exporter.read(await fetch()), strict=True):
                    stamped = [{"t_s": self._writer.now(), **row} for row in rows]
                    self._writer.tables[table].append_batch(pa.RecordBatch.from_pylist(stamped, tables.CAPTURE[table]))
                heard()
                await trio.sleep(max(1, 1 / self._telemetry.rate, self._exporters / _SCRAPES_PER_S))
        finally:
            self._exporters -= 1


def _proxy(pod: Json, scheme: str, usual_port: int) -> str:
    ports = [port["containerPort"] for each in pod["spec"]["containers"] for port in each.get("ports", ())]
    port = usual_port if usual_port in ports or not ports else ports[0]
    return f"{PODS.path(pod['metadata']['namespace'], scheme + pod['metadata']['name'])}:{port}/proxy"
