"""Volcano's kinds."""

from stormgpu.spec.resource import Resource

HYPER_NODES = Resource("HyperNode", "topology.volcano.sh/v1alpha1", "hypernodes")
POD_GROUPS = Resource("PodGroup", "scheduling.volcano.sh/v1beta1", "podgroups")
QUEUES = Resource("Queue", "scheduling.volcano.sh/v1beta1", "queues")
VOLCANO_JOBS = Resource("Job", "batch.volcano.sh/v1alpha1", "jobs")
