"""The fields of KAI's kinds that may reach a run directory."""

from stormgpu.redaction.fields import of

_SHARE = of("quota limit overQuotaWeight")

KEPT = {
    "PodGroup": of(
        spec=of(
            "queue priorityClassName preemptibility minMember minSubGroup",
            subGroups=of("name parent minMember"),
            topologyConstraint=of("topology requiredTopologyLevel preferredTopologyLevel"),
        ),
        status=of(schedulingConditions=of("type status reason", reasons=of("reason"))),
    ),
    "Queue": of(
        spec=of(
            "parentQueue priority preemptMinRuntime reclaimMinRuntime",
            resources=of(gpu=_SHARE, cpu=_SHARE, memory=_SHARE),
        ),
        status=of("allocated requested"),
    ),
    "BindRequest": of(spec=of("podName selectedNode"), status=of("phase failedAttempts")),
    "Topology": of(spec=of(levels=of("nodeLabel"))),
}
