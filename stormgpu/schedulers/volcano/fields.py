"""The fields of Volcano's kinds that may reach a run directory."""

from stormgpu.redaction.fields import EXPLAINED, TEMPLATE, of

_JOB_POLICIES = of("action event events exitCode timeout")
_NETWORK_TOPOLOGY = of("mode highestTierAllowed")

KEPT = {
    "Job": of(
        spec=of(
            "schedulerName queue priorityClassName minAvailable minSuccess maxRetry",
            policies=_JOB_POLICIES,
            networkTopology=_NETWORK_TOPOLOGY,
            tasks=of("name replicas minAvailable maxRetry", template=TEMPLATE, policies=_JOB_POLICIES),
        ),
        status=of("pending running minAvailable retryCount version", state=of("phase lastTransitionTime")),
    ),
    "PodGroup": of(
        spec=of("queue priorityClassName minMember minTaskMember minResources", networkTopology=_NETWORK_TOPOLOGY),
        status=of("phase running succeeded failed", conditions=EXPLAINED),
    ),
    "Queue": of(
        spec=of("weight parent priority reclaimable capability deserved", guarantee=of("resource")),
        status=of("state allocated pending inqueue running completed"),
    ),
    "HyperNode": of(spec=of("tier", members=of("type", selector=of(exactMatch=of("name"))))),
}
