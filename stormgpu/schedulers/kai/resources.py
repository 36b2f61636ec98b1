"""KAI's kinds."""

from stormgpu.spec.resource import Resource

BIND_REQUESTS = Resource("BindRequest", "scheduling.run.ai/v1alpha2", "bindrequests")
POD_GROUPS = Resource("PodGroup", "scheduling.run.ai/v2alpha2", "podgroups")
QUEUES = Resource("Queue", "scheduling.run.ai/v2", "queues")
TOPOLOGIES = Resource("Topology", "kai.scheduler/v1alpha1", "topologies")
