"""First contact with a user's cluster. Whatever fails here fails within seconds, with one message."""

import os
from dataclasses import dataclass
from pathlib import Path

import httpx

from stormgpu.errors import ToolError
from stormgpu.kube import kubeconfig
from stormgpu.kube.access import need
from stormgpu.kube.api import Api, explanation
from stormgpu.kube.login import Login
from stormgpu.kube.resources import NAMESPACES, Resource
from stormgpu.spec.site import Site

_ANSWER_S = 8
_FIRST_NAMESPACE = "kube-system"
IDENTIFY_NEEDS = need(NAMESPACES, "get", name=_FIRST_NAMESPACE)


@dataclass(frozen=True)
class Contact:
    identity: str
    version: str
    # Every group and version that is served, such as batch/v1.
    apis: frozenset[str]

    @property
    def openshift(self) -> bool:
        return "security.openshift.io/v1" in self.apis


async def serves(api: Api, contact: Contact, resource: Resource) -> bool:
    if resource.group and resource.api_version not in contact.apis:
        return False
    listed = await api.find(resource.path().rpartition("/")[0]) or {}
    return any(each["name"] == resource.plural for each in listed.get("resources", ()))


def login_for(site: Site) -> Login:
    return Login(kubeconfig.endpoint_for(site.context, [Path(file) for file in site.kubeconfig]))


def command_env(site: Site) -> dict[str, str]:
    return {"KUBECONFIG": os.pathsep.join(site.kubeconfig)} if site.kubeconfig else {}


async def identify(api: Api) -> str:
    """What tells one cluster from another, by whatever address it is reached."""
    return str((await api.get(NAMESPACES.path(None, _FIRST_NAMESPACE)))["metadata"]["uid"])


async def greet(api: Api, context: str) -> Contact:
    login = api.pool.login
    where = f"{login.endpoint.url} (context {context})"
    if login.expired:
        await login.renew(login.generation)
    try:
        reply = await api.pool.send("GET", "/version", timeout_s=_ANSWER_S)
    except httpx.TransportError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            problem = str(error).partition("verify failed: ")[2].partition(" (_ssl")[0]
            hint = "Check the context's certificate-authority and tls-server-name."
            raise ToolError(f"the certificate of {where} is not trusted: {problem}", hint) from error
        problem = str(error).partition(f"{login.endpoint.addresses[0][1]}: ")[2] or str(error)
        raise ToolError(f"cannot reach {where}: {problem}", f"Try `kubectl --context {context} version`.") from error
    if reply.status == 401:
        raise ToolError(f"{where} turned down the credentials", "Sign in again, as for kubectl.")
    if reply.status not in (200, 429):
        raise ToolError(f"{where} answered {reply.status}: {explanation(reply.body)}")
    try:
        version = (await api.get("/version"))["gitVersion"]
    except (KeyError, TypeError, ValueError):
        raise ToolError(f"{where} does not answer as a Kubernetes API server") from None
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    who = await api.call("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", review, allow=(403, 404))
    identity = who.json()["status"]["userInfo"]["username"] if who.is_success else "an unknown identity"
    groups = (await api.get("/apis"))["groups"]
    return Contact(identity, version, frozenset(each["groupVersion"] for group in groups for each in group["versions"]))
