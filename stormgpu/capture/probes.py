"""Open-loop HTTP load on endpoints. Neither a header's value nor any part of an answer is stored."""

import contextlib
import itertools
import math
import os
import ssl
from collections.abc import AsyncIterator, Mapping
from typing import Any

import httpx
import msgspec
import trio

from stormgpu.capture.writer import CaptureWriter
from stormgpu.errors import InputError
from stormgpu.spec.profile import Profile
from stormgpu.spec.serving import Expectation, Probe

_CONNECTIONS = 256
_BODY_BYTES = 16 << 20
_ABSENT = object()


def _find(document: Any, path: str) -> Any:
    for step in path.split("."):
        if isinstance(document, list) and step.isdecimal() and int(step) < len(document):
            document = document[int(step)]
        else:
            document = document.get(step, _ABSENT) if isinstance(document, dict) else _ABSENT
    return document


def objection(expect: Expectation, status: int, body: bytes) -> tuple[str, str] | None:
    """The outcome of an answer that is wrong, and why it is."""
    if status not in (expect.status or range(200, 300)):
        return "status", f"it answered {status}"
    if not (expect.fields or expect.json):
        return None
    try:
        document = msgspec.json.decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return "content", "the answer is no JSON"
    for path in (*expect.fields, *expect.json):
        if (found := _find(document, path)) is _ABSENT:
            return "content", f"the answer has no {path}"
        wanted = expect.json.get(path, found)
        # To Python, true is 1.
        if found != wanted or isinstance(found, bool) != isinstance(wanted, bool):
            return "content", f"{path} has another value"
    return None


class Prober:
    def __init__(self, probe: Probe, where: str) -> None:
        """Raises InputError if it lacks what it needs, so make it before anything starts."""
        self.probe = probe
        try:
            httpx.URL(probe.url or "")
        except httpx.InvalidURL as error:
            raise InputError(f"{where}.url: {error}", "Correct the address.") from None
        self._headers = httpx.Headers({"user-agent": "stormgpu"})
        if probe.body is not None:
            self._headers["content-type"] = "application/json"
        for name, header in probe.headers.items():
            secret = os.environ.get(header.variable, "").strip() if header.variable else ""
            if header.variable and not (secret and secret.isascii() and secret.isprintable()):
                problem = "is not printable ASCII" if secret else "is not set"
                raise InputError(f"{where}.headers.{name}: {header.variable} {problem}", "Export it, and run again.")
            self._headers[name] = header.text + secret
        try:
            self._tls = ssl.create_default_context(cafile=probe.ca)
        except OSError as error:
            raise InputError(f"{where}.ca: cannot read it as a PEM certificate: {error.strerror}") from None
        if probe.insecure:
            self._tls.check_hostname, self._tls.verify_mode = False, ssl.CERT_NONE
        # One pool for each connection: httpx's costs more for each request the more connections it has.
        self._idle: list[httpx.AsyncHTTPTransport] = []
        self._slots = trio.Semaphore(_CONNECTIONS)
        self._under_way = 0

    async def run(self, url: str, writer: CaptureWriter, stop: trio.Event) -> None:
        """Returns once every request that was due before `stop` has its outcome."""
        try:
            async with trio.open_nursery() as requests:
                for index in itertools.count():
                    if (after_s := index / self.probe.rate) >= (self.probe.for_s or math.inf):
                        break
                    due_s = self.probe.start_s + after_s
                    with trio.move_on_after(max(0, due_s - writer.now())):
                        await stop.wait()
                    if stop.is_set():
                        break
                    requests.start_soon(self._request, url, writer, due_s)
        finally:
            with trio.move_on_after(1, shield=True):
                while self._idle:
                    await self._idle.pop().aclose()

    async def _request(self, url: str, writer: CaptureWriter, due_s: float) -> None:
        sent_s, status, result = None, None, ("unfinished", "the run ended first")
        began_s, held = writer.now(), self._under_way >= _CONNECTIONS
        self._under_way += 1
        try:
            with trio.fail_after(max(0, due_s + self.probe.timeout_s - writer.now())) as limit:
                async with self._connection() as connection:
                    sent_s = writer.now()
                    # A wait for one of our own connections takes nothing from the endpoint's time.
                    limit.deadline += sent_s - began_s if held else 0
                    status, body = await self._exchange(connection, url)
            result = objection(self.probe.expect, status, body) or ("ok", "")
        except trio.TooSlowError:
            result = "timeout", f"no answer within {self.probe.timeout_s:g} s"
        except httpx.RequestError as error:
            # A protocol error's own words can quote what was sent or received.
            said = str(error) if isinstance(error, httpx.NetworkError) else ""
            result = "error", f"{type(error).__name__}: {said}".removesuffix(": ")
        finally:
            self._under_way -= 1
            held_s = (sent_s or writer.now()) - began_s if held else 0.0
            writer.tables["probes"].append((self.probe.name, due_s, sent_s, writer.now(), held_s, status, *result))

    @contextlib.asynccontextmanager
    async def _connection(self) -> AsyncIterator[httpx.AsyncHTTPTransport]:
        async with self._slots:
            connection = self._idle.pop() if self._idle else httpx.AsyncHTTPTransport(verify=self._tls)
            try:
                yield connection
            finally:
                self._idle.append(connection)

    async def _exchange(self, connection: httpx.AsyncHTTPTransport, url: str) -> tuple[int, bytes]:
        request = httpx.Request(self.probe.method, url, headers=self._headers, content=self.probe.body)
        body = bytearray()
        async with contextlib.aclosing(await connection.handle_async_request(request)) as reply:
            async for part in reply.aiter_bytes():
                body += part[: _BODY_BYTES - len(body)]
        return reply.status_code, bytes(body)


def probers(profile: Profile) -> list[Prober]:
    return [Prober(probe, profile.origin("probes", index)) for index, probe in enumerate(profile.probes)]


@contextlib.asynccontextmanager
async def probing(
    all_probers: list[Prober], service_urls: Mapping[str, str], writer: CaptureWriter
) -> AsyncIterator[None]:
    """Leaving waits for the requests under way, each until it is given up."""
    stop = trio.Event()
    async with trio.open_nursery() as nursery:
        for prober in all_probers:
            nursery.start_soon(prober.run, prober.probe.url or service_urls[str(prober.probe.service)], writer, stop)
        yield
        stop.set()
