"""Where the deciding scheduler's metrics are."""

from stormgpu.capture.metrics import Source, sources_at
from stormgpu.kube import resources as r
from stormgpu.kube.api import Api
from stormgpu.lab.wiring import LEASE_NAMESPACE
from stormgpu.schedulers.identities import token_of
from stormgpu.spec.profile import Profile
from stormgpu.target.cluster import Cluster

_READER = "stormgpu-metrics"


async def sources(cluster: Cluster, profile: Profile) -> list[Source]:
    if not profile.metrics:
        return []
    if not cluster.lab:
        return sources_at(profile.metrics)
    endpoints = cluster.lab.metrics
    if profile.scheduler == "kueue":
        token = await _reader(cluster.api, profile.timeout_s)
        return [Source(name, endpoint.as_(token)) for name, endpoint in endpoints.items()]
    # kube-scheduler tells what pods request on a page of its own.
    paths = ["/metrics", *(["/metrics/resources"] if profile.scheduler == "kube" else [])]
    return [Source(name, endpoint, path) for name, endpoint in endpoints.items() for path in paths]


async def _reader(api: Api, lasting_s: float) -> str:
    """Kueue takes only a token."""
    account, named = {"name": _READER, "namespace": LEASE_NAMESPACE}, {"metadata": {"name": _READER}}
    await api.ensure(r.SERVICE_ACCOUNTS, {"metadata": account})
    await api.ensure(r.CLUSTER_ROLES, {**named, "rules": [{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}]})
    role = {"apiGroup": r.CLUSTER_ROLES.group, "kind": "ClusterRole", "name": _READER}
    subjects = [{"kind": "ServiceAccount", **account}]
    await api.ensure(r.CLUSTER_ROLE_BINDINGS, {**named, "roleRef": role, "subjects": subjects})
    return await token_of(api, LEASE_NAMESPACE, _READER, lasting_s)
