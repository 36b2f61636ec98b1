"""The kinds of object we use, and their paths."""

from typing import NamedTuple


class Resource(NamedTuple):
    kind: str
    api_version: str
    plural: str

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = "/apis" if "/" in self.api_version else "/api"
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{root}/{self.api_version}{scope}/{self.plural}{f'/{name}' if name else ''}"


EVENTS = Resource("Event", "v1", "events")
JOBS = Resource("Job", "batch/v1", "jobs")
LEASES = Resource("Lease", "coordination.k8s.io/v1", "leases")
NAMESPACES = Resource("Namespace", "v1", "namespaces")
NODES = Resource("Node", "v1", "nodes")
PODS = Resource("Pod", "v1", "pods")
PRIORITY_CLASSES = Resource("PriorityClass", "scheduling.k8s.io/v1", "priorityclasses")
QUOTAS = Resource("ResourceQuota", "v1", "resourcequotas")
SERVICE_ACCOUNTS = Resource("ServiceAccount", "v1", "serviceaccounts")
