"""Dry runs at set-up, which show that the cluster will take a run's jobs."""

import copy

import trio

from stormgpu.errors import InputError, StormError, ToolError
from stormgpu.kube.api import Api, ApiError, Json, explanation
from stormgpu.kube.resources import PODS, Resource
from stormgpu.plan.templates import JobTemplate
from stormgpu.schedulers import manifests, rights, templates

_READY_TIMEOUT_S = 60
# What was made a moment ago counts only once the API server or a webhook has cached it.
_CACHED_S = 3


async def _refusal(api: Api, resource: Resource, namespace: str, body: Json, *, strict: bool = False) -> str:
    path = f"{resource.path(namespace)}?dryRun=All" + "&fieldValidation=Strict" * strict
    reply = await api.call("POST", path, body, allow=(400, 403, 422) if strict else (403,))
    problem = "" if reply.is_success else explanation(reply.content)
    # Quota has the last word, and may well be free later.
    return "" if "exceeded quota" in problem or "status unknown for quota" in problem else problem


async def await_admission(api: Api, tenant: str, namespace: str, pod: Json, refused: type[StormError]) -> None:
    """Of a pod that asks for nothing, so that what quotas and limit ranges say of it is moot."""
    problem = ""
    with trio.move_on_after(_READY_TIMEOUT_S):
        while True:
            problem = await _refusal(api, PODS, namespace, pod)
            if not problem or "quota" in problem or "usage per" in problem or rights.NOT_GRANTED in problem:
                return
            if "violates PodSecurity" in problem or "denied the request" in problem:
                raise refused(f"the cluster refuses the pods of tenant {tenant}: {problem}", "Change `pod`.")
            await trio.sleep(0.05)
    raise ToolError(f"tenant {tenant} could not submit after {_READY_TIMEOUT_S} s: {problem}")


async def prepare_template(api: Api, template: JobTemplate, body: Json, shared_name: str, pod_name: str) -> None:
    """Makes what its jobs need, and tries out one of them, `body`, and each of its pods."""
    kind, namespace = template.kind, body["metadata"]["namespace"]
    specs = [copy.deepcopy(each.template["spec"]) for each in kind.declared(body)]
    job, shared = kind.parted(body, shared_name)
    try:
        for named in templates.named_by(template, namespace):
            await api.ensure(*named)
        if shared:
            shared["metadata"]["namespace"] = namespace
            await api.ensure((await manifests.locate(api, shared)).resource, shared)
    except ApiError as error:
        raise InputError(f"{template.where}: {str(error).partition(' failed: ')[2] or error}") from error
    await _try_out(api, template.where, kind.resource, namespace, job)
    for spec in specs:
        await _try_out(api, template.where, PODS, namespace, {"metadata": {"name": pod_name}, "spec": spec})


async def _try_out(api: Api, where: str, resource: Resource, namespace: str, body: Json) -> None:
    """Of what a user wrote at `where`."""
    give_up = trio.current_time() + _CACHED_S
    while (
        problem := await _refusal(api, resource, namespace, body, strict=True)
    ) and rights.NOT_GRANTED not in problem:
        if trio.current_time() > give_up:
            raise InputError(f"{where}: the cluster refuses its {resource.kind}: {problem}", "Mend the template.")
        await trio.sleep(0.1)
