"""Kubernetes' own kinds of object, as far as we use them."""

from stormgpu.spec.resource import Resource as Resource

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
RUNTIME_CLASSES = Resource("RuntimeClass", "node.k8s.io/v1", "runtimeclasses")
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
TAINT_RULES = Resource("DeviceTaintRule", _DRA, "devicetaintrules")

BUILT_IN = tuple(each for each in list(globals().values()) if isinstance(each, Resource))
