"""Kueue's kinds."""

from stormgpu.spec.resource import Resource

GROUP = "kueue.x-k8s.io"
VERSION = "v1beta2"
_API = f"{GROUP}/{VERSION}"
ADMISSION_CHECKS = Resource("AdmissionCheck", _API, "admissionchecks")
CLUSTER_QUEUES = Resource("ClusterQueue", _API, "clusterqueues")
COHORTS = Resource("Cohort", _API, "cohorts")
FLAVORS = Resource("ResourceFlavor", _API, "resourceflavors")
LOCAL_QUEUES = Resource("LocalQueue", _API, "localqueues")
TOPOLOGIES = Resource("Topology", _API, "topologies")
WORKLOADS = Resource("Workload", _API, "workloads")
WORKLOAD_PRIORITIES = Resource("WorkloadPriorityClass", _API, "workloadpriorityclasses")
