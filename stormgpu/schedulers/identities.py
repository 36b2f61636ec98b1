"""Tenants that act under their own identities, and the priorities that they were granted."""

import contextlib
import math
from collections.abc import AsyncIterator, Callable, Iterator
from typing import TYPE_CHECKING

import httpx
import msgspec
import trio

from stormgpu.capture.tape import Tape
from stormgpu.errors import ToolError
from stormgpu.kube import labels
from stormgpu.kube import resources as r
from stormgpu.kube.api import Api, Json, denied, explanation, open_api
from stormgpu.plan.operations import Submit

if TYPE_CHECKING:
    from stormgpu.schedulers.adapter import Adapter, Object

ACCOUNT = "submitter"
NOT_GRANTED = "this priority was not granted"
_IN_FORCE_S = 30
# Every place in which a Job, a vcjob or a Pod can name a priority.
_CLASSES = """[
    string(object.metadata.?labels[?'kueue.x-k8s.io/priority-class'].orValue('')),
    string(object.spec.?priorityClassName.orValue('')),
    string(object.spec.?template.?spec.?priorityClassName.orValue(''))
] + object.spec.?tasks.orValue([]).map(task, string(task.?template.?spec.?priorityClassName.orValue('')))"""


def _submitted(adapter: "Adapter") -> list[r.Resource]:
    return [adapter.job_resource, r.PODS]


def _readable(adapter: "Adapter") -> list[r.Resource]:
    made = (each for each in (r.WORKLOADS, r.POD_GROUPS, r.CLAIMS, r.QUOTAS) if each in adapter.own_kinds)
    return [*_submitted(adapter), r.EVENTS, *made]


def objects(adapter: "Adapter") -> Iterator["Object"]:
    for name, tenant in adapter.plan.tenants.items():
        namespace = adapter.namespaces[name]
        if tenant.own_identity:
            metadata = adapter.metadata(ACCOUNT, namespace)
            rules = [
                {"apiGroups": [each.group], "resources": [each.plural], "verbs": verbs}
                for verbs, kinds in ((["create"], _submitted(adapter)), (["list", "watch"], _readable(adapter)))
                for each in kinds
            ]
            yield r.SERVICE_ACCOUNTS, {"metadata": metadata}
            yield r.ROLES, {"metadata": metadata, "rules": rules}
            subjects = [{"kind": "ServiceAccount", "name": ACCOUNT, "namespace": namespace}]
            role = {"apiGroup": r.ROLES.group, "kind": "Role", "name": ACCOUNT}
            yield r.ROLE_BINDINGS, {"metadata": metadata, "roleRef": role, "subjects": subjects}
        if tenant.priorities is not None:
            metadata = adapter.metadata(namespace)
            yield r.POLICIES, {"metadata": metadata, "spec": _policy(adapter, namespace, tenant.priorities)}
            binding = {"policyName": namespace, "validationActions": ["Deny"]}
            yield r.POLICY_BINDINGS, {"metadata": metadata, "spec": binding}


def _policy(adapter: "Adapter", namespace: str, granted: list[str]) -> Json:
    """RBAC cannot look into an object, and a ResourceQuota's scope does not see Kueue's classes."""
    allowed = ["", adapter.prefix, *map(adapter.named, granted)]
    rules = [
        {"apiGroups": [each.group], "apiVersions": ["*"], "resources": [each.plural]}
        | {"operations": ["CREATE", "UPDATE"]}
        for each in _submitted(adapter)
    ]
    selector = {"matchLabels": {labels.NAMESPACE: namespace}}
    expression = f"({' '.join(_CLASSES.split())}).all(name, name in {allowed})"
    return {
        "matchConstraints": {"namespaceSelector": selector, "resourceRules": rules},
        "validations": [{"expression": expression, "message": NOT_GRANTED, "reason": "Forbidden"}],
    }


@contextlib.asynccontextmanager
async def signed_in(adapter: "Adapter", admin: Api, tape: Tape, connections: int) -> AsyncIterator[dict[str, Api]]:
    """Each tenant's way to the API, once its rights and limits are in force. What it can read goes on the tape."""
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
                await _try_reading(adapter, apis[name], name, tape)
            granted = adapter.plan.priorities if tenant.priorities is None else tenant.priorities
            if withheld := next((each for each in adapter.plan.priorities if each not in granted), None):
                await _probe(adapter, apis[name], name, withheld, lambda reply: NOT_GRANTED in reply.text)
        yield apis


async def token_of(api: Api, namespace: str, account: str, lasting_s: float) -> str:
    request = {"spec": {"expirationSeconds": math.ceil(lasting_s) + 600}}
    reply = await api.call("POST", f"{r.SERVICE_ACCOUNTS.path(namespace, account)}/token", request)
    return str(msgspec.json.decode(reply.content)["status"]["token"])


async def _probe(
    adapter: "Adapter", api: Api, tenant: str, priority: str | None, done: Callable[[httpx.Response], bool]
) -> None:
    resource, body = adapter.manifest(Submit(at_s=0, job="probe", load="probe", tenant=tenant, priority=priority))
    path, answer = f"{resource.path(adapter.namespaces[tenant])}?dryRun=All", "none"
    with trio.move_on_after(_IN_FORCE_S):
        while not done(reply := await api.call("POST", path, body, allow=(401, 403))):
            answer = "it was accepted" if reply.is_success else explanation(reply.content)
            await trio.sleep(0.05)
        return
    raise ToolError(f"the rights of tenant {tenant} were not in force after {_IN_FORCE_S} s. A trial job: {answer}")


async def _try_reading(adapter: "Adapter", api: Api, tenant: str, tape: Tape) -> None:
    for each in _readable(adapter):
        reply = await api.call("GET", f"{each.path(adapter.namespaces[tenant])}?limit=1", allow=(403,))
        outcome, message = ("ok", "") if reply.is_success else ("refused", explanation(reply.content))
        tape.tables["requests"].append(("list", each.kind, tenant, 1, 0, 0, 0, reply.status_code, outcome, message))
