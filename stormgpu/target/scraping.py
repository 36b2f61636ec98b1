"""Where the deciding scheduler's metrics are."""

from stormgpu.capture.metrics import MetricsPage, sources_at
from stormgpu.kube import resources as r
from stormgpu.kube.api import Api
from stormgpu.lab.wiring import LEASE_NAMESPACE
from stormgpu.schedulers.adapter import Adapter
from stormgpu.schedulers.identities import token_of
from stormgpu.target.cluster import Cluster

_READER = "stormgpu-metrics"


async def sources(cluster: Cluster, adapter: Adapter) -> list[MetricsPage]:
    profile = adapter.profile
    if not profile.metrics:
        return []
    if not cluster.lab:
        return sources_at(profile.metrics)
    endpoints = cluster.lab.metrics
    if adapter.release and adapter.release.guards_metrics:
        token = await _reader(cluster.api, profile.timeout_s)
        return [MetricsPage(name, endpoint.as_(token)) for name, endpoint in endpoints.items()]
    return [MetricsPage(name, endpoint, path) for name, endpoint in endpoints.items() for path in adapter.metrics_paths]


async def _reader(api: Api, lasting_s: float) -> str:
    account, named = {"name": _READER, "namespace": LEASE_NAMESPACE}, {"metadata": {"name": _READER}}
    await api.ensure(r.SERVICE_ACCOUNTS, {"metadata": account})
    await api.ensure(r.CLUSTER_ROLES, {**named, "rules": [{"nonResourceURLs": ["/metrics"], "verbs": ["get"]}]})
    role = {"apiGroup": r.CLUSTER_ROLES.group, "kind": "ClusterRole", "name": _READER}
    subjects = [{"kind": "ServiceAccount", **account}]
    await api.ensure(r.CLUSTER_ROLE_BINDINGS, {**named, "roleRef": role, "subjects": subjects})
    return await token_of(api, LEASE_NAMESPACE, _READER, lasting_s)
