"""HTTP/1.1 over TLS, as cheaply as Trio allows.

httpx's own pool costs over ten times the CPU for each request, and trio.SSLStream yields to the scheduler several
times for each TLS record, so this drives non-blocking SSL sockets itself and parses with httptools.
Failures are httpx's: after ConnectError nothing was sent; after any other TransportError the outcome is unknown.
"""

import contextlib
import re
import socket
import ssl
from collections.abc import AsyncIterator
from typing import NamedTuple

import httptools
import httpx
import trio
from trio.lowlevel import wait_readable, wait_writable

from stormgpu import clock
from stormgpu.errors import ToolError
from stormgpu.kube.endpoint import Address, Endpoint
from stormgpu.kube.login import Login

JSON = "application/json"
TIMEOUT_S = 30.0
# For TCP and TLS together: on loopback, and as client-go allows.
_CONNECT_TIMEOUT_S, _DISTANT_CONNECT_TIMEOUT_S = 5.0, 40.0
# The API server closes an unused connection after about 36 s. Dropping ours first avoids a race with that.
_IDLE_S = 20.0
# One that has only just answered is not worth a system call to ask whether it is still open.
_AT_ONCE_S = 0.0003
_READ_BYTES = 256 << 10
_NOTHING_TO_READ = (ssl.SSLWantReadError, BlockingIOError)


class Reply(NamedTuple):
    status: int
    body: bytes
    # As it came. Few replies are asked for a header, and a callback for each would cost them all.
    head: bytes = b""

    def header(self, name: str) -> str:
        lines = self.head.partition(b"\r\n\r\n")[0].decode("latin-1")
        found = re.search(rf"\r\n{name}:([^\r]*)", lines, re.IGNORECASE)
        return found[1].strip() if found else ""

    @property
    def retry_after_s(self) -> float | None:
        said = self.header("retry-after") if self.status >= 400 else ""
        return float(said) if said.isdecimal() else None


async def _dial(address: Address, proxy: str | None) -> socket.socket:
    if not proxy:
        async with await trio.open_tcp_stream(*address) as stream:
            return socket.socket(fileno=stream.socket.detach())
    import python_socks
    from python_socks.async_.trio import Proxy

    try:
        with await Proxy.from_url(proxy, rdns=True).connect(*address) as tunnel:
            tunnel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return socket.socket(fileno=tunnel.detach())
    except (python_socks.ProxyError, OSError, ValueError) as error:
        raise OSError(f"through its proxy: {error}") from None


class Connection:
    def __init__(self, tls: socket.socket, address: Address, login: Login) -> None:
        self._tls = tls
        self._login = login
        self._host = f"[{address[0]}]:{address[1]}" if ":" in address[0] else f"{address[0]}:{address[1]}"
        self.context = login.tls
        self._parser = httptools.HttpResponseParser(self)
        self._parts: list[bytes] = []
        self.address = address
        self.status = 0
        self._head = b""
        self.complete = False
        self.reusable = False
        self.used_at = 0.0

    @classmethod
    async def open(cls, address: Address, login: Login) -> "Connection":
        plain = await _dial(address, login.endpoint.proxy)
        plain.setblocking(False)
        if not login.tls:
            return cls(plain, address, login)
        with plain:
            name = login.endpoint.server_name or address[0]
            tls = login.tls.wrap_socket(plain, server_hostname=name, do_handshake_on_connect=False)
        connection = cls(tls, address, login)
        try:
            while True:
                try:
                    tls.do_handshake()
                    return connection
                except ssl.SSLWantReadError:
                    await wait_readable(tls)
                except ssl.SSLWantWriteError:
                    await wait_writable(tls)
        except BaseException:
            tls.close()
            raise

    async def request(
        self, method: str, target: str, body: bytes, content_type: str, accept: str, headers: str
    ) -> None:
        """Sends, and waits for the head of the reply."""
        self.status, self._head, self.complete = 0, b"", False
        head = (
            f"{method} {self._login.endpoint.path}{target} HTTP/1.1\r\nHost: {self._host}\r\n{self._login.headers}"
            f"{headers}User-Agent: stormgpu\r\nAccept: {accept}\r\n"
            f"Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        unsent = head.encode() + body
        while unsent:
            try:
                unsent = unsent[self._tls.send(unsent) :]
            except (ssl.SSLWantWriteError, BlockingIOError):
                await wait_writable(self._tls)
            except OSError as error:
                raise httpx.WriteError(str(error)) from error
        while not self.status:
            await self._receive()

    async def read_some(self) -> bytes:
        """The next part of the body, or nothing at its end."""
        while not self._parts and not self.complete:
            await self._receive()
        return self._take()

    async def read_reply(self, silence: trio.CancelScope | None = None, silence_s: float = 0.0) -> Reply:
        """A long reply on a slow link has all the time that it needs, as long as it keeps coming."""
        while not self.complete:
            if silence:
                silence.relative_deadline = silence_s
            await self._receive()
        return Reply(self.status, self._take(), self._head)

    def alive(self) -> bool:
        """An idle connection has nothing to read, unless the server has closed it."""
        try:
            self._tls.recv(1)
        except OSError as error:
            return isinstance(error, _NOTHING_TO_READ)
        return False

    def keep_alive(self) -> None:
        """A quiet watch and a dead path look alike. The kernel tells them apart, in about 25 s."""
        self._tls.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in (("TCP_KEEPIDLE", 10), ("TCP_KEEPALIVE", 10), ("TCP_KEEPINTVL", 5), ("TCP_KEEPCNT", 3)):
            if hasattr(socket, name):
                self._tls.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)

    def close(self) -> None:
        self._tls.close()

    def interrupt(self) -> None:
        """Whoever waits on it gets trio.ClosedResourceError."""
        trio.lowlevel.notify_closing(self._tls)

    def _take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)

    async def _receive(self) -> None:
        await wait_readable(self._tls)
        received = 0
        try:
            # Each recv takes a whole TLS record, so nothing is left decrypted where wait_readable cannot see it.
            while received < _READ_BYTES and not self.complete:
                data = self._tls.recv(16 << 10)
                if not data:
                    raise ConnectionResetError("the server closed the connection")
                received += len(data)
                if not self.status:
                    self._head += data
                self._parser.feed_data(data)
        except _NOTHING_TO_READ:
            pass
        except (OSError, httptools.HttpParserError) as error:
            raise httpx.ReadError(str(error)) from error

    # httptools calls these.

    def on_headers_complete(self) -> None:
        self.status = self._parser.get_status_code()
        self.reusable = self._parser.should_keep_alive()

    def on_body(self, part: bytes) -> None:
        self._parts.append(part)

    def on_message_complete(self) -> None:
        self.complete = True


class Timekeeper:
    """One timeout for many requests, while `enforce` runs. A cancel scope for each would add a fifth to their cost."""

    def __init__(self, timeout_s: float) -> None:
        self.timeout_s = timeout_s
        self.waiting: dict[Connection, float] = {}

    async def enforce(self) -> None:
        while True:
            await clock.doze(self.timeout_s / 100)
            overdue = trio.current_time() - self.timeout_s
            for connection, since in self.waiting.items():
                if since < overdue:
                    connection.interrupt()


class Pool(httpx.AsyncBaseTransport):
    """At most `size` requests at a time. Hot paths call `send`; the rest come through an httpx client."""

    def __init__(self, to: Endpoint | Login, size: int, headers: str = "") -> None:
        self._headers = headers
        self.login = to if isinstance(to, Login) else Login(to)
        self._addresses = list(self.login.endpoint.addresses)
        self._slots = trio.Semaphore(size)
        self._idle: list[Connection] = []

    async def send(
        self,
        method: str,
        target: str,
        body: bytes = b"",
        *,
        content_type: str = JSON,
        accept: str = JSON,
        timeout_s: float | Timekeeper = TIMEOUT_S,
        gzip: bool = False,
    ) -> Reply:
        headers = f"{self._headers}Accept-Encoding: gzip\r\n" if gzip else self._headers
        try:
            self._slots.acquire_nowait()
        except trio.WouldBlock:
            await self._slots.acquire()
        try:
            generation = await self._signed_in()
            reply = await self._exchange(method, target, body, content_type, accept, headers, timeout_s)
            if reply.status == 401 and await self._signed_in(refused=generation) != generation:
                reply = await self._exchange(method, target, body, content_type, accept, headers, timeout_s)
            return reply
        finally:
            self._slots.release()

    async def _signed_in(self, refused: int | None = None) -> int:
        """The generation of the credentials to use, given the one that the server turned down."""
        login = self.login
        if login.expired or (refused is not None and login.renewable):
            try:
                await login.renew(login.generation if refused is None else refused, refused=refused is not None)
            except ToolError as error:
                raise httpx.ConnectError(str(error)) from error
        return login.generation

    async def _exchange(
        self,
        method: str,
        target: str,
        body: bytes,
        content_type: str,
        accept: str,
        headers: str,
        limit: float | Timekeeper,
    ) -> Reply:
        connection = None
        try:
            connection = self._reuse() or await self._connect()
            try:
                if isinstance(limit, Timekeeper):
                    limit.waiting[connection] = trio.current_time()
                    try:
                        await connection.request(method, target, body, content_type, accept, headers)
                        reply = await connection.read_reply()
                    finally:
                        del limit.waiting[connection]
                else:
                    with trio.fail_after(limit) as silence:
                        await connection.request(method, target, body, content_type, accept, headers)
                        reply = await connection.read_reply(silence, limit)
            except (trio.TooSlowError, trio.ClosedResourceError):
                self._avoid(connection.address)
                waited_s = limit.timeout_s if isinstance(limit, Timekeeper) else limit
                raise httpx.ReadTimeout(f"no answer in {waited_s:g} s") from None
            if connection.reusable:
                connection.used_at = trio.current_time()
                self._idle.append(connection)
                connection = None
            return reply
        finally:
            if connection:
                connection.close()

    @contextlib.asynccontextmanager
    async def stream(self, target: str) -> AsyncIterator[Connection]:
        """A GET on a connection of its own, which counts against no limit."""
        generation = await self._signed_in()
        with contextlib.closing(await self._connect()) as connection:
            connection.keep_alive()
            await connection.request("GET", target, b"", JSON, JSON, self._headers)
            if connection.status == 401:
                await self._signed_in(refused=generation)
            yield connection

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        reply = await self.send(
            request.method,
            request.url.raw_path.decode(),
            await request.aread(),
            content_type=request.headers.get("content-type", JSON),
            accept=request.headers["accept"],
            timeout_s=request.extensions["timeout"]["read"],
            gzip=self.login.endpoint.gzip,
        )
        headers = {} if reply.retry_after_s is None else {"retry-after": f"{reply.retry_after_s:g}"}
        if self.login.endpoint.gzip and (encoding := reply.header("content-encoding")):
            headers["content-encoding"] = encoding
        return httpx.Response(reply.status, content=reply.body, headers=headers)

    async def aclose(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _reuse(self) -> Connection | None:
        while self._idle:
            connection = self._idle.pop()
            idle_s = trio.current_time() - connection.used_at
            fresh = idle_s < _IDLE_S and connection.context is self.login.tls
            if fresh and connection.address == self._addresses[0] and (idle_s < _AT_ONCE_S or connection.alive()):
                return connection
            connection.close()
        return None

    async def _connect(self) -> Connection:
        problem = ""
        for address in list(self._addresses):
            try:
                with trio.fail_after(_DISTANT_CONNECT_TIMEOUT_S if self.login.endpoint.distant else _CONNECT_TIMEOUT_S):
                    return await Connection.open(address, self.login)
            except (OSError, trio.TooSlowError) as error:
                problem = f"{address[0]}:{address[1]}: {str(error.__cause__ or error) or 'timed out'}"
                self._avoid(address)
        raise httpx.ConnectError(f"cannot connect to {problem}")

    def _avoid(self, address: Address) -> None:
        self._addresses.remove(address)
        self._addresses.append(address)
