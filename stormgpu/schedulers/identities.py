"""Signs tenants in under their own identities."""

import contextlib
import math
from collections.abc import AsyncIterator, Callable

import httpx
import msgspec
import trio

from stormgpu.capture.writer import CaptureWriter
from stormgpu.errors import ToolError
from stormgpu.kube import resources as r
from stormgpu.kube.api import Api, denied, explanation, open_api
from stormgpu.plan.operations import Submit
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.rights import ACCOUNT, NOT_GRANTED

_IN_FORCE_S = 30


@contextlib.asynccontextmanager
async def signed_in(
    adapter: Adapter, admin: Api, writer: CaptureWriter, connections: int
) -> AsyncIterator[dict[str, Api]]:
    """Each tenant's way to the API, once its rights and limits are in force. What it can read is captured."""
    async with contextlib.AsyncExitStack() as stack:
        apis = dict.fromkeys(adapter.plan.tenants, admin)
        for name, tenant in adapter.plan.tenants.items():
            if tenant.own_identity:
                token = await token_of(admin, adapter.namespaces[name], ACCOUNT, adapter.profile.timeout_s)
                apis[name] = await stack.enter_async_context(
                    open_api(admin.pool.login.endpoint.as_(token), connections)
                )
                await _probe(
                    adapter, apis[name], name, None, lambda reply: not denied(reply.status_code, reply.content)
                )
                await _try_reading(adapter, apis[name], name, writer)
            granted = adapter.plan.priorities if tenant.priorities is None else tenant.priorities
            if withheld := next((each for each in adapter.plan.priorities if each not in granted), None):
                await _probe(adapter, apis[name], name, withheld, lambda reply: NOT_GRANTED in reply.text)
        yield apis


async def token_of(api: Api, namespace: str, account: str, lasting_s: float) -> str:
    request = {"spec": {"expirationSeconds": math.ceil(lasting_s) + 600}}
    reply = await api.call("POST", f"{r.SERVICE_ACCOUNTS.path(namespace, account)}/token", request)
    return str(msgspec.json.decode(reply.content)["status"]["token"])


async def _probe(
    adapter: Adapter, api: Api, tenant: str, priority: str | None, done: Callable[[httpx.Response], bool]
) -> None:
    resource, body = adapter.manifest(Submit(at_s=0, job="probe", load="probe", tenant=tenant, priority=priority))
    path, answer = f"{resource.path(adapter.namespaces[tenant])}?dryRun=All", "none"
    with trio.move_on_after(_IN_FORCE_S):
        while not done(reply := await api.call("POST", path, body, allow=(401, 403))):
            answer = "it was accepted" if reply.is_success else explanation(reply.content)
            await trio.sleep(0.05)
        return
    raise ToolError(f"the rights of tenant {tenant} were not in force after {_IN_FORCE_S} s. A trial job: {answer}")


async def _try_reading(adapter: Adapter, api: Api, tenant: str, writer: CaptureWriter) -> None:
    for each in adapter.readable:
        reply = await api.call("GET", f"{each.path(adapter.namespaces[tenant])}?limit=1", allow=(403,))
        outcome, message = ("ok", "") if reply.is_success else ("refused", explanation(reply.content))
        writer.tables["requests"].append(("list", each.kind, tenant, 1, 0, 0, 0, reply.status_code, outcome, message))
