"""The fields of Kueue's kinds that may reach a run directory."""

from stormgpu.redaction.fields import CONDITIONS, EXPLAINED, SELECTOR, TAINTS, TEMPLATE, of

_QUOTAS = of(
    fairSharing=of("weight"),
    resourceGroups=of(
        "coveredResources", flavors=of("name", resources=of("name nominalQuota borrowingLimit lendingLimit"))
    ),
)
_USAGE = of("name", resources=of("name total borrowed"))
_QUEUE_STATUS = of(
    "pendingWorkloads reservingWorkloads admittedWorkloads",
    conditions=CONDITIONS,
    flavorsReservation=_USAGE,
    flavorsUsage=_USAGE,
    fairSharing=of("weightedShare"),
)

KEPT = {
    "Workload": of(
        # They tell who wrote each part of its status.
        metadata=of(managedFields=of("manager", fieldsV1=of("f:status"))),
        spec=of(
            "active queueName priority maximumExecutionTimeSeconds",
            priorityClassRef=of("group kind name"),
            podSets=of(
                "name count minCount", template=TEMPLATE, topologyRequest=of("required preferred unconstrained")
            ),
        ),
        status=of(
            conditions=EXPLAINED,
            admission=of("clusterQueue", podSetAssignments=of("name count flavors resourceUsage topologyAssignment")),
            admissionChecks=of("name state message lastTransitionTime requeueAfterSeconds retryCount"),
            reclaimablePods=of("name count"),
            requeueState=of("count requeueAt"),
            unhealthyNodes=of("name"),
        ),
    ),
    "ClusterQueue": of(
        spec=_QUOTAS
        | of(
            "cohortName queueingStrategy stopPolicy",
            namespaceSelector=SELECTOR,
            flavorFungibility=of("whenCanBorrow whenCanPreempt preference"),
            admissionChecksStrategy=of(admissionChecks=of("name onFlavors")),
            admissionScope=of("admissionMode"),
            preemption=of(
                "withinClusterQueue reclaimWithinCohort", borrowWithinCohort=of("policy maxPriorityThreshold")
            ),
        ),
        status=_QUEUE_STATUS,
    ),
    "Cohort": of(spec=_QUOTAS | of("parentName"), status=_QUEUE_STATUS),
    "LocalQueue": of(spec=of("clusterQueue stopPolicy", fairSharing=of("weight")), status=_QUEUE_STATUS),
    "ResourceFlavor": of(spec=of("nodeLabels topologyName", nodeTaints=TAINTS, tolerations=TAINTS)),
    "Topology": of(spec=of(levels=of("nodeLabel"))),
    "WorkloadPriorityClass": of("value"),
    "AdmissionCheck": of(spec=of("controllerName")),
}
