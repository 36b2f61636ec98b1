"""Ordinary API calls: JSON in, JSON out, retried while the failure may pass."""

import contextlib
from collections.abc import AsyncIterator, Container
from typing import Any
from urllib.parse import urlencode

import httpx
import msgspec
import trio

from stormgpu.errors import ToolError
from stormgpu.kube.endpoint import Endpoint
from stormgpu.kube.login import Login
from stormgpu.kube.resources import Resource
from stormgpu.kube.transport import JSON, Pool

Json = dict[str, Any]
MERGE_PATCH = "application/merge-patch+json"
APPLY_PATCH = "application/apply-patch+yaml"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"


class ApiError(ToolError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _Status(msgspec.Struct):
    message: str


def explanation(body: bytes) -> str:
    """The server's words for a failure: a Status, or the plain text that throttling answers with."""
    try:
        return msgspec.json.decode(body, type=_Status).message
    except msgspec.DecodeError:
        return body[:500].decode(errors="replace").strip()


def may_pass(status: int) -> bool:
    return status == 429 or status >= 500


def denied(status: int, body: bytes) -> bool:
    """Whether it is we who were turned down. A server that is starting does that until it has read its rules."""
    return status == 401 or (status == 403 and (b" is forbidden: User " in body or b"not yet ready" in body))


def backoff_s(attempt: int) -> float:
    """The pause after a failed attempt, counted from 1, when the server names none."""
    return min(0.05 * 2.0 ** min(attempt, 10), 1.0)


class Api:
    def __init__(self, pool: Pool, client: httpx.AsyncClient) -> None:
        self.pool = pool
        self._client = client
        # Set once our permissions are known to suffice, so that a denial is one that may pass.
        self.entitled = False

    async def call(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        content_type: str = JSON,
        accept: str = JSON,
        allow: Container[int] = (),
        patience_s: float = 30.0,
    ) -> httpx.Response:
        """Returns a success, or a reply whose status is in `allow`."""
        give_up = trio.current_time() + patience_s
        content = None if body is None else msgspec.json.encode(body)
        attempt = 0
        while True:
            attempt += 1
            status, final, pause_s = None, False, backoff_s(attempt)
            try:
                reply = await self._client.request(
                    method, path, content=content, headers={"content-type": content_type, "accept": accept}
                )
            except httpx.TransportError as error:
                problem = str(error)
            else:
                status = reply.status_code
                if reply.is_success or status in allow:
                    return reply
                problem = f"{status} {explanation(reply.content)}"
                pause_s = float(reply.headers.get("retry-after", pause_s))
                final = not (may_pass(status) or (self.entitled and denied(status, reply.content)))
            if final or trio.current_time() + pause_s > give_up:
                raise ApiError(f"{method} {path} failed: {problem}", status)
            await trio.sleep(pause_s)

    async def get(self, path: str) -> Json:
        found: Json = (await self.call("GET", path)).json()
        return found

    async def find(self, path: str) -> Json | None:
        reply = await self.call("GET", path, allow=(404,))
        return reply.json() if reply.is_success else None

    async def items(self, path: str, *, names_only: bool = False, **selectors: str) -> list[Json]:
        """All of a kind, or none if the kind is not served. With `names_only` each has only its metadata."""
        found: list[Json] = []
        query = {**selectors, "limit": "500"}
        while True:
            accept = METADATA_ONLY if names_only else JSON
            allowed = (404, 410) if "continue" in query else (404,)
            reply = await self.call("GET", f"{path}?{urlencode(query)}", accept=accept, allow=allowed)
            if reply.status_code == 410:  # The snapshot expired between two pages.
                del query["continue"], found[:]
                continue
            page = msgspec.json.decode(reply.content) if reply.is_success else {}
            found += page.get("items") or ()
            if not (more := page.get("metadata", {}).get("continue")):
                return found
            query["continue"] = more

    async def await_served(self, resource: Resource) -> None:
        """A new kind is served a moment after it is defined."""
        with trio.move_on_after(30):
            while not (await self.call("GET", f"{resource.path()}?limit=1", allow=(404,))).is_success:
                await trio.sleep(0.05)
            return
        raise ApiError(f"the API server does not serve {resource.plural} of {resource.api_version}", 404)

    async def ensure(self, resource: Resource, body: Json) -> bool:
        """Creates an object, unless one of that name exists. Says whether it did."""
        path = resource.path(body["metadata"].get("namespace"))
        reply = await self.call("POST", f"{path}?fieldValidation=Strict", resource.typed(body), allow=(409,))
        return reply.is_success


@contextlib.asynccontextmanager
async def open_api(to: Endpoint | Login, connections: int = 16) -> AsyncIterator[Api]:
    pool = Pool(to, connections)
    # The pool picks the address; the URL's host is never looked up.
    async with httpx.AsyncClient(transport=pool, base_url="https://apiserver", timeout=30, trust_env=False) as client:
        yield Api(pool, client)
