"""The labels and annotations through which the load, the simulated nodes and the views recognise each other."""

GPU = "nvidia.com/gpu"
HOSTNAME = "kubernetes.io/hostname"
NAMESPACE = "kubernetes.io/metadata.name"

# The DRA driver and its device class. The attributes are ours: NVIDIA publishes neither for whole GPUs.
DRIVER = "gpu.nvidia.com"
NUMA_NODE = "stormgpu.io/numaNode"
NVLINK_DOMAIN = "stormgpu.io/nvlinkDomain"

RUN = "stormgpu.io/run"
JOB = "stormgpu.io/job"
SERVICE = "stormgpu.io/service"
TENANT = "stormgpu.io/tenant"
POOL = "stormgpu.io/pool"
RACK = "stormgpu.io/rack"
# On a namespace that has opted in to the queueing layer.
MANAGED = "stormgpu.io/managed"
SIMULATED = "stormgpu.io/simulated"
# On a node that a run has cordoned or tainted, with that run's id.
CORDONED = "stormgpu.io/cordoned-by"
LOST = "stormgpu.io/lost"

# What names a node's pool, in order of preference.
POOLS = (
    POOL,
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "karpenter.sh/nodepool",
    "kubernetes.azure.com/agentpool",
    "node.kubernetes.io/instance-type",
)

# What a simulated node does with a pod. Without RUNTIME the pod runs for ever.
RUNTIME = "stormgpu.io/runtime-seconds"
SHUTDOWN = "stormgpu.io/shutdown-seconds"
EXIT_CODE = "stormgpu.io/exit-code"
UTILIZATION = "stormgpu.io/utilization-percent"
STARTUP = "stormgpu.io/startup-seconds"
CRASH_AFTER = "stormgpu.io/crash-after-seconds"
CRASHES = "stormgpu.io/crashes"
# The Unix time before which none of its run time passes.
NOT_BEFORE = "stormgpu.io/not-before"
CHECKPOINT = "stormgpu.io/checkpoint-seconds"
RESUME = "stormgpu.io/resume-seconds"
# It goes on running once its work is done, and says so with the condition DONE. The value names a container that exits.
STAYS = "stormgpu.io/stays"
DONE = "stormgpu.io/WorkDone"
GANG_SIZE = "stormgpu.io/gang-size"
GANG_INDEX = "batch.kubernetes.io/job-completion-index"
