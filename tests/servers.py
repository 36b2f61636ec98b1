"""A scripted HTTPS server on loopback, for what a real API server will not do on demand."""

import contextlib
import json
import ssl

import httptools
import trio

from stormgpu.lab.credentials import LOOPBACK, Authority


def reply(status, body=None, **headers):
    content = body if isinstance(body, bytes) else json.dumps(body or {}).encode()
    head = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} X\r\n{head}Content-Length: {len(content)}\r\n\r\n".encode() + content


def chunked(*chunks, end=True):
    body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)
    return b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + body + (b"0\r\n\r\n" if end else b"")


class Request:
    def __init__(self):
        self.target, self.body, self.complete = "", b"", False
        self.headers = []

    def on_header(self, name, value):
        self.headers.append((name.decode(), value.decode()))

    def on_url(self, url):
        self.target += url.decode()

    def on_body(self, part):
        self.body += part

    def on_message_complete(self):
        self.complete = True


class Server:
    """Answers each request with the next entry of the script, and with silence once that is used up.

    An entry is the bytes to send, or a function of the stream. None closes the connection.
    """

    def __init__(self, script):
        self.script = list(script)
        self.requests = []
        self.connections = 0
        self._arrived = trio.Event()

    async def wait_for_requests(self, count):
        while len(self.requests) < count:
            await self._arrived.wait()

    async def handle(self, stream):
        self.connections += 1
        with contextlib.suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            while request := await self._read(stream):
                self.requests.append(request)
                self._arrived.set()
                self._arrived = trio.Event()
                if not self.script:
                    await trio.sleep_forever()
                if (answer := self.script.pop(0)) is None:
                    return
                await (answer(stream) if callable(answer) else stream.send_all(answer))

    async def _read(self, stream):
        request = Request()
        parser = httptools.HttpRequestParser(request)
        while not request.complete:
            if not (data := await stream.receive_some()):
                return None
            parser.feed_data(data)
        return request


async def serve(nursery, folder, *script):
    authority = Authority(folder, "test")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(authority.identity("server"))
    listeners = await trio.open_ssl_over_tcp_listeners(0, context, host=LOOPBACK, https_compatible=True)
    server = Server(script)
    await nursery.start(trio.serve_listeners, server.handle, listeners)
    server.endpoint = authority.endpoint("client", [listeners[0].transport_listener.socket.getsockname()])
    return server
