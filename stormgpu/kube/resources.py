"""The kinds of object we use, and their paths."""

from typing import Any, NamedTuple


class Resource(NamedTuple):
    kind: str
    api_version: str
    plural: str

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        root = "/apis" if "/" in self.api_version else "/api"
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{root}/{self.api_version}{scope}/{self.plural}{f'/{name}' if name else ''}"

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    def typed(self, body: dict[str, Any]) -> dict[str, Any]:
        """Custom resources must name their own type."""
        return {"apiVersion": self.api_version, "kind": self.kind, **body}


EVENTS = Resource("Event", "v1", "events")
JOBS = Resource("Job", "batch/v1", "jobs")
LEASES = Resource("Lease", "coordination.k8s.io/v1", "leases")
# Leaves out the heartbeats of nodes.
LEADER_LEASES = "metadata.namespace!=kube-node-lease"
NAMESPACES = Resource("Namespace", "v1", "namespaces")
NODES = Resource("Node", "v1", "nodes")
PODS = Resource("Pod", "v1", "pods")
PRIORITY_CLASSES = Resource("PriorityClass", "scheduling.k8s.io/v1", "priorityclasses")
QUOTAS = Resource("ResourceQuota", "v1", "resourcequotas")
SERVICE_ACCOUNTS = Resource("ServiceAccount", "v1", "serviceaccounts")
ENDPOINT_SLICES = Resource("EndpointSlice", "discovery.k8s.io/v1", "endpointslices")
CONFIG_MAPS = Resource("ConfigMap", "v1", "configmaps")
SECRETS = Resource("Secret", "v1", "secrets")
CRDS = Resource("CustomResourceDefinition", "apiextensions.k8s.io/v1", "customresourcedefinitions")

DEPLOYMENTS = Resource("Deployment", "apps/v1", "deployments")
AUTOSCALERS = Resource("HorizontalPodAutoscaler", "autoscaling/v2", "horizontalpodautoscalers")
SERVICES = Resource("Service", "v1", "services")
API_SERVICES = Resource("APIService", "apiregistration.k8s.io/v1", "apiservices")

_WEBHOOKS = "admissionregistration.k8s.io/v1"
MUTATING_WEBHOOKS = Resource("MutatingWebhookConfiguration", _WEBHOOKS, "mutatingwebhookconfigurations")
VALIDATING_WEBHOOKS = Resource("ValidatingWebhookConfiguration", _WEBHOOKS, "validatingwebhookconfigurations")
POLICIES = Resource("ValidatingAdmissionPolicy", _WEBHOOKS, "validatingadmissionpolicies")
POLICY_BINDINGS = Resource("ValidatingAdmissionPolicyBinding", _WEBHOOKS, "validatingadmissionpolicybindings")

_RBAC = "rbac.authorization.k8s.io/v1"
ROLES = Resource("Role", _RBAC, "roles")
ROLE_BINDINGS = Resource("RoleBinding", _RBAC, "rolebindings")
CLUSTER_ROLES = Resource("ClusterRole", _RBAC, "clusterroles")
CLUSTER_ROLE_BINDINGS = Resource("ClusterRoleBinding", _RBAC, "clusterrolebindings")

_DRA = "resource.k8s.io/v1"
CLAIMS = Resource("ResourceClaim", _DRA, "resourceclaims")
CLAIM_TEMPLATES = Resource("ResourceClaimTemplate", _DRA, "resourceclaimtemplates")
DEVICE_CLASSES = Resource("DeviceClass", _DRA, "deviceclasses")
SLICES = Resource("ResourceSlice", _DRA, "resourceslices")

_KUEUE = "kueue.x-k8s.io/v1beta2"
ADMISSION_CHECKS = Resource("AdmissionCheck", _KUEUE, "admissionchecks")
CLUSTER_QUEUES = Resource("ClusterQueue", _KUEUE, "clusterqueues")
COHORTS = Resource("Cohort", _KUEUE, "cohorts")
FLAVORS = Resource("ResourceFlavor", _KUEUE, "resourceflavors")
LOCAL_QUEUES = Resource("LocalQueue", _KUEUE, "localqueues")
TOPOLOGIES = Resource("Topology", _KUEUE, "topologies")
WORKLOADS = Resource("Workload", _KUEUE, "workloads")
WORKLOAD_PRIORITIES = Resource("WorkloadPriorityClass", _KUEUE, "workloadpriorityclasses")

HYPER_NODES = Resource("HyperNode", "topology.volcano.sh/v1alpha1", "hypernodes")
POD_GROUPS = Resource("PodGroup", "scheduling.volcano.sh/v1beta1", "podgroups")
QUEUES = Resource("Queue", "scheduling.volcano.sh/v1beta1", "queues")
VOLCANO_JOBS = Resource("Job", "batch.volcano.sh/v1alpha1", "jobs")

# Volcano's Job shares its kind with the batch one.
BY_KIND = {each.kind: each for each in list(globals().values()) if isinstance(each, Resource) and each != VOLCANO_JOBS}
