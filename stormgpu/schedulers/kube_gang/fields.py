"""The fields of Kubernetes' PodGroup that may reach a run directory."""

from stormgpu.redaction.fields import CONDITIONS, of

KEPT = {
    "PodGroup": of(
        spec=of(
            "priorityClassName priority preemptionPolicy parentCompositePodGroupName",
            schedulingPolicy=of(basic=of(), gang=of("minCount")),
            schedulingConstraints=of(topology=of("key")),
            disruptionMode=of(single=of(), all=of()),
        ),
        status=of(conditions=CONDITIONS),
    )
}
