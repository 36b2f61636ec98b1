"""The fields of each kind of object that are kept. They tell what may run where, and what became of it."""

from typing import NamedTuple


class Fields(NamedTuple):
    """Of an object, or of each in a list. A field with no fields of its own here is kept whole."""

    plain: tuple[str, ...]
    nested: dict[str, "Fields"]

    def __or__(self, other: "Fields") -> "Fields":
        return Fields(self.plain + other.plain, self.nested | other.nested)


def _of(plain: str = "", **nested: Fields) -> Fields:
    return Fields(tuple(plain.split()), nested)


_ANNOTATIONS = _of("""
    batch.kubernetes.io/job-completion-index kueue.x-k8s.io/is-group-workload kueue.x-k8s.io/job-min-parallelism
    kueue.x-k8s.io/podset-preferred-topology kueue.x-k8s.io/podset-required-topology kueue.x-k8s.io/elastic-job
    kueue.x-k8s.io/job-completions-equal-parallelism scheduling.k8s.io/group-name scheduling.volcano.sh/queue-name
    sla-waiting-time volcano.sh/task-index volcano.sh/preemptable stormgpu.io/cordoned-by
    stormgpu.io/crash-after-seconds stormgpu.io/crashes stormgpu.io/exit-code stormgpu.io/gang-size
    stormgpu.io/runtime-seconds stormgpu.io/shutdown-seconds stormgpu.io/startup-seconds
    stormgpu.io/utilization-percent
""")
_METADATA = _of(
    """name generateName namespace uid resourceVersion generation creationTimestamp deletionTimestamp
    deletionGracePeriodSeconds labels finalizers""",
    annotations=_ANNOTATIONS,
    ownerReferences=_of("apiVersion kind name uid controller blockOwnerDeletion"),
)
ANY_KIND = _of("apiVersion kind", metadata=_METADATA)

_CONDITIONS = _of("type status reason lastTransitionTime observedGeneration")
# Which messages stay, and how much of them, is in messages.py.
_EXPLAINED = _CONDITIONS | _of("message")
_EXPRESSIONS = _of("key operator values")
_SELECTOR = _of("matchLabels", matchExpressions=_EXPRESSIONS)
_TAINTS = _of("key operator value effect tolerationSeconds timeAdded")
_NODE_TERM = _of(matchExpressions=_EXPRESSIONS, matchFields=_EXPRESSIONS)
_POD_TERM = _of("topologyKey namespaces", labelSelector=_SELECTOR, namespaceSelector=_SELECTOR)
_POD_AFFINITY = _of(
    requiredDuringSchedulingIgnoredDuringExecution=_POD_TERM,
    preferredDuringSchedulingIgnoredDuringExecution=_of("weight", podAffinityTerm=_POD_TERM),
)
_RESOURCES = _of("requests limits", claims=_of("name request"))
_CONTAINERS = _of("name restartPolicy", resources=_RESOURCES, ports=_of("containerPort hostPort protocol"))
_POD_SPEC = _of(
    """nodeName nodeSelector schedulerName priority priorityClassName preemptionPolicy restartPolicy overhead
    runtimeClassName hostNetwork activeDeadlineSeconds terminationGracePeriodSeconds""",
    containers=_CONTAINERS,
    initContainers=_CONTAINERS,
    resources=_RESOURCES,
    resourceClaims=_of("name resourceClaimName resourceClaimTemplateName"),
    schedulingGates=_of("name"),
    tolerations=_TAINTS,
    affinity=_of(
        nodeAffinity=_of(
            requiredDuringSchedulingIgnoredDuringExecution=_of(nodeSelectorTerms=_NODE_TERM),
            preferredDuringSchedulingIgnoredDuringExecution=_of("weight", preference=_NODE_TERM),
        ),
        podAffinity=_POD_AFFINITY,
        podAntiAffinity=_POD_AFFINITY,
    ),
    topologySpreadConstraints=_of("maxSkew minDomains topologyKey whenUnsatisfiable", labelSelector=_SELECTOR),
    volumes=_of("name", persistentVolumeClaim=_of("claimName readOnly"), ephemeral=_of()),
)
_TEMPLATE = _of(metadata=_METADATA, spec=_POD_SPEC)
_STATE = _of(waiting=_of("reason"), running=_of("startedAt"), terminated=_of("exitCode reason startedAt finishedAt"))
_CONTAINER_STATUSES = _of("name ready started restartCount", state=_STATE, lastState=_STATE)
_REFERENCE = _of("apiVersion kind namespace name uid")
_JOB_POLICIES = _of("action event events exitCode timeout")
_NETWORK_TOPOLOGY = _of("mode highestTierAllowed")

_DEVICE_REQUEST = _of("name deviceClassName allocationMode count adminAccess", tolerations=_TAINTS)
_CLAIM_SPEC = _of(
    devices=_of(
        requests=_of("name", exactly=_DEVICE_REQUEST, firstAvailable=_DEVICE_REQUEST),
        constraints=_of("requests matchAttribute"),
    )
)
_ATTRIBUTES = "type uuid productName stormgpu.io/numaNode stormgpu.io/nvlinkDomain"

_QUOTAS = _of(
    fairSharing=_of("weight"),
    resourceGroups=_of(
        "coveredResources", flavors=_of("name", resources=_of("name nominalQuota borrowingLimit lendingLimit"))
    ),
)
_USAGE = _of("name", resources=_of("name total borrowed"))
_QUEUE_STATUS = _of(
    "pendingWorkloads reservingWorkloads admittedWorkloads",
    conditions=_CONDITIONS,
    flavorsReservation=_USAGE,
    flavorsUsage=_USAGE,
    fairSharing=_of("weightedShare"),
)
_RULES = _of("apiGroups apiVersions operations resources scope")

_KINDS = {
    "Pod": _of(
        spec=_POD_SPEC,
        status=_of(
            "phase reason nominatedNodeName qosClass startTime",
            conditions=_EXPLAINED,
            containerStatuses=_CONTAINER_STATUSES,
            initContainerStatuses=_CONTAINER_STATUSES,
            resourceClaimStatuses=_of("name resourceClaimName"),
            extendedResourceClaimStatus=_of("resourceClaimName"),
        ),
    ),
    # The batch one, and Volcano's.
    "Job": _of(
        spec=_of(
            """parallelism completions completionMode suspend backoffLimit backoffLimitPerIndex maxFailedIndexes
            activeDeadlineSeconds ttlSecondsAfterFinished podReplacementPolicy managedBy
            schedulerName queue priorityClassName minAvailable minSuccess maxRetry""",
            template=_TEMPLATE,
            policies=_JOB_POLICIES,
            networkTopology=_NETWORK_TOPOLOGY,
            tasks=_of("name replicas minAvailable maxRetry", template=_TEMPLATE, policies=_JOB_POLICIES),
        ),
        status=_of(
            """active ready terminating succeeded failed completedIndexes failedIndexes startTime completionTime
            pending running minAvailable retryCount version""",
            conditions=_CONDITIONS,
            state=_of("phase lastTransitionTime"),
        ),
    ),
    "Node": _of(
        spec=_of("unschedulable", taints=_TAINTS),
        status=_of(
            "allocatable capacity",
            conditions=_CONDITIONS | _of("lastHeartbeatTime"),
            nodeInfo=_of("kubeletVersion"),
        ),
    ),
    "Event": _of(
        "type reason message action count firstTimestamp lastTimestamp eventTime reportingComponent",
        involvedObject=_REFERENCE,
        related=_REFERENCE,
        source=_of("component"),
        series=_of("count lastObservedTime"),
    ),
    "Lease": _of(spec=_of("holderIdentity leaseDurationSeconds acquireTime renewTime leaseTransitions")),
    "Namespace": _of(status=_of("phase")),
    "PriorityClass": _of("value globalDefault preemptionPolicy"),
    "ResourceQuota": _of(
        spec=_of("hard scopes", scopeSelector=_of(matchExpressions=_of("scopeName operator values"))),
        status=_of("hard used"),
    ),
    "Deployment": _of(
        spec=_of("replicas paused", selector=_SELECTOR, template=_TEMPLATE),
        status=_of("replicas readyReplicas availableReplicas updatedReplicas", conditions=_CONDITIONS),
    ),
    "HorizontalPodAutoscaler": _of(
        spec=_of("minReplicas maxReplicas", scaleTargetRef=_REFERENCE),
        status=_of("currentReplicas desiredReplicas lastScaleTime", conditions=_CONDITIONS),
    ),
    "ResourceClaim": _of(
        spec=_CLAIM_SPEC,
        status=_of(
            allocation=_of(
                devices=_of(results=_of("request driver pool device adminAccess shareID")),
                nodeSelector=_of(nodeSelectorTerms=_NODE_TERM),
            ),
            reservedFor=_of("resource name uid"),
        ),
    ),
    "ResourceClaimTemplate": _of(spec=_of(metadata=_METADATA, spec=_CLAIM_SPEC)),
    "ResourceSlice": _of(
        spec=_of(
            "driver nodeName allNodes",
            pool=_of("name generation resourceSliceCount"),
            devices=_of("name", attributes=_of(_ATTRIBUTES), taints=_TAINTS),
        )
    ),
    "Workload": _of(
        # They tell who wrote each part of its status.
        metadata=_METADATA | _of(managedFields=_of("manager", fieldsV1=_of("f:status"))),
        spec=_of(
            "active queueName priority maximumExecutionTimeSeconds",
            priorityClassRef=_of("group kind name"),
            podSets=_of(
                "name count minCount", template=_TEMPLATE, topologyRequest=_of("required preferred unconstrained")
            ),
        ),
        status=_of(
            conditions=_EXPLAINED,
            admission=_of("clusterQueue", podSetAssignments=_of("name count flavors resourceUsage topologyAssignment")),
            admissionChecks=_of("name state message lastTransitionTime requeueAfterSeconds retryCount"),
            reclaimablePods=_of("name count"),
            requeueState=_of("count requeueAt"),
            unhealthyNodes=_of("name"),
        ),
    ),
    "ClusterQueue": _of(
        spec=_QUOTAS
        | _of(
            "cohortName queueingStrategy stopPolicy",
            namespaceSelector=_SELECTOR,
            flavorFungibility=_of("whenCanBorrow whenCanPreempt preference"),
            admissionChecksStrategy=_of(admissionChecks=_of("name onFlavors")),
            admissionScope=_of("admissionMode"),
            preemption=_of(
                "withinClusterQueue reclaimWithinCohort", borrowWithinCohort=_of("policy maxPriorityThreshold")
            ),
        ),
        status=_QUEUE_STATUS,
    ),
    "Cohort": _of(spec=_QUOTAS | _of("parentName"), status=_QUEUE_STATUS),
    "LocalQueue": _of(spec=_of("clusterQueue stopPolicy", fairSharing=_of("weight")), status=_QUEUE_STATUS),
    "ResourceFlavor": _of(spec=_of("nodeLabels topologyName", nodeTaints=_TAINTS, tolerations=_TAINTS)),
    "Topology": _of(spec=_of(levels=_of("nodeLabel"))),
    "PodGroup": _of(
        spec=_of("queue priorityClassName minMember minTaskMember minResources", networkTopology=_NETWORK_TOPOLOGY),
        status=_of("phase running succeeded failed", conditions=_EXPLAINED),
    ),
    "Queue": _of(
        spec=_of("weight parent priority reclaimable capability deserved", guarantee=_of("resource")),
        status=_of("state allocated pending inqueue running completed"),
    ),
    # The rest are never watched. A profile may make them, and a hunt's reproducer needs them.
    "WorkloadPriorityClass": _of("value"),
    "AdmissionCheck": _of(spec=_of("controllerName")),
    "HyperNode": _of(spec=_of("tier", members=_of("type", selector=_of(exactMatch=_of("name"))))),
    "DeviceClass": _of(spec=_of("extendedResourceName", selectors=_of(cel=_of("expression")))),
    "LimitRange": _of(spec=_of(limits=_of("type min max default defaultRequest maxLimitRequestRatio"))),
    "PodDisruptionBudget": _of(spec=_of("minAvailable maxUnavailable", selector=_SELECTOR)),
    "RuntimeClass": _of("handler", overhead=_of("podFixed"), scheduling=_of("nodeSelector", tolerations=_TAINTS)),
    "ValidatingAdmissionPolicy": _of(
        spec=_of(
            "failurePolicy",
            matchConstraints=_of(resourceRules=_RULES, namespaceSelector=_SELECTOR, objectSelector=_SELECTOR),
            matchConditions=_of("name expression"),
            variables=_of("name expression"),
            validations=_of("expression message messageExpression reason"),
        )
    ),
    "ValidatingAdmissionPolicyBinding": _of(
        spec=_of(
            "policyName validationActions",
            matchResources=_of(resourceRules=_RULES, namespaceSelector=_SELECTOR, objectSelector=_SELECTOR),
        )
    ),
}
KINDS = {kind: ANY_KIND | fields for kind, fields in _KINDS.items()}
