"""The fields of each kind of object that are kept. They tell what may run where, and what became of it."""

import functools
import pkgutil
from typing import NamedTuple

from stormgpu.spec.schedulers import schedulers
from stormgpu.workloads.kind import JobKind
from stormgpu.workloads.registry import KINDS


class Fields(NamedTuple):
    """Of an object, or of each in a list. A field with no fields of its own here is kept whole."""

    plain: tuple[str, ...]
    nested: dict[str, "Fields"]

    def __or__(self, other: "Fields") -> "Fields":
        shared = {name: self.nested[name] | other.nested[name] for name in self.nested.keys() & other.nested.keys()}
        return Fields(tuple(dict.fromkeys(self.plain + other.plain)), self.nested | other.nested | shared)


def of(plain: str = "", **nested: Fields) -> Fields:
    return Fields(tuple(plain.split()), nested)


_ANNOTATIONS = of("""
    batch.kubernetes.io/job-completion-index scheduling.k8s.io/group-name stormgpu.io/cordoned-by
    stormgpu.io/crash-after-seconds stormgpu.io/crashes stormgpu.io/exit-code stormgpu.io/gang-size
    stormgpu.io/runtime-seconds stormgpu.io/shutdown-seconds stormgpu.io/startup-seconds
    stormgpu.io/utilization-percent stormgpu.io/checkpoint-seconds stormgpu.io/resume-seconds stormgpu.io/stays
    stormgpu.io/not-before
""") | of(" ".join(name for each in schedulers() for name in each.kept_annotations))
METADATA = of(
    """name generateName namespace uid resourceVersion generation creationTimestamp deletionTimestamp
    deletionGracePeriodSeconds labels finalizers""",
    annotations=_ANNOTATIONS,
    ownerReferences=of("apiVersion kind name uid controller blockOwnerDeletion"),
)
ANY_KIND = of("apiVersion kind", metadata=METADATA)

CONDITIONS = of("type status reason lastTransitionTime observedGeneration")
# Which messages stay, and how much of them, is in messages.py.
EXPLAINED = CONDITIONS | of("message")
_EXPRESSIONS = of("key operator values")
SELECTOR = of("matchLabels", matchExpressions=_EXPRESSIONS)
TAINTS = of("key operator value effect tolerationSeconds timeAdded")
_NODE_TERM = of(matchExpressions=_EXPRESSIONS, matchFields=_EXPRESSIONS)
_POD_TERM = of("topologyKey namespaces", labelSelector=SELECTOR, namespaceSelector=SELECTOR)
_POD_AFFINITY = of(
    requiredDuringSchedulingIgnoredDuringExecution=_POD_TERM,
    preferredDuringSchedulingIgnoredDuringExecution=of("weight", podAffinityTerm=_POD_TERM),
)
_RESOURCES = of("requests limits", claims=of("name request"))
_CONTAINERS = of("name restartPolicy", resources=_RESOURCES, ports=of("containerPort hostPort protocol"))
_POD_SPEC = of(
    """nodeName nodeSelector schedulerName priority priorityClassName preemptionPolicy restartPolicy overhead
    runtimeClassName hostNetwork activeDeadlineSeconds terminationGracePeriodSeconds""",
    containers=_CONTAINERS,
    initContainers=_CONTAINERS,
    resources=_RESOURCES,
    resourceClaims=of("name resourceClaimName resourceClaimTemplateName"),
    schedulingGates=of("name"),
    schedulingGroup=of("podGroupName"),
    tolerations=TAINTS,
    affinity=of(
        nodeAffinity=of(
            requiredDuringSchedulingIgnoredDuringExecution=of(nodeSelectorTerms=_NODE_TERM),
            preferredDuringSchedulingIgnoredDuringExecution=of("weight", preference=_NODE_TERM),
        ),
        podAffinity=_POD_AFFINITY,
        podAntiAffinity=_POD_AFFINITY,
    ),
    topologySpreadConstraints=of("maxSkew minDomains topologyKey whenUnsatisfiable", labelSelector=SELECTOR),
    volumes=of("name", persistentVolumeClaim=of("claimName readOnly"), ephemeral=of()),
)
TEMPLATE = of(metadata=METADATA, spec=_POD_SPEC)
_STATE = of(waiting=of("reason"), running=of("startedAt"), terminated=of("exitCode reason startedAt finishedAt"))
_CONTAINER_STATUSES = of("name ready started restartCount", state=_STATE, lastState=_STATE)
_REFERENCE = of("apiVersion kind namespace name uid")

_DEVICE_REQUEST = of(
    "name deviceClassName allocationMode count adminAccess", tolerations=TAINTS, capacity=of("requests"), selectors=of()
)
_CLAIM_SPEC = of(
    devices=of(
        requests=of("name", exactly=_DEVICE_REQUEST, firstAvailable=_DEVICE_REQUEST),
        constraints=of("requests matchAttribute"),
    )
)
_ATTRIBUTES = "type uuid parentUUID profile productName stormgpu.io/numaNode stormgpu.io/nvlinkDomain"

_RULES = of("apiGroups apiVersions operations resources scope")

_KINDS = {
    "Pod": of(
        spec=_POD_SPEC,
        status=of(
            "phase reason nominatedNodeName qosClass startTime",
            conditions=EXPLAINED,
            containerStatuses=_CONTAINER_STATUSES,
            initContainerStatuses=_CONTAINER_STATUSES,
            resourceClaimStatuses=of("name resourceClaimName"),
            extendedResourceClaimStatus=of("resourceClaimName"),
        ),
    ),
    "Job": of(
        spec=of(
            """parallelism completions completionMode suspend backoffLimit backoffLimitPerIndex maxFailedIndexes
            activeDeadlineSeconds ttlSecondsAfterFinished podReplacementPolicy managedBy""",
            template=TEMPLATE,
        ),
        status=of(
            "active ready terminating succeeded failed completedIndexes failedIndexes startTime completionTime",
            conditions=CONDITIONS,
        ),
    ),
    "Node": of(
        spec=of("unschedulable", taints=TAINTS),
        status=of(
            "allocatable capacity",
            conditions=CONDITIONS | of("lastHeartbeatTime"),
            nodeInfo=of("kubeletVersion"),
        ),
    ),
    "Event": of(
        "type reason message action count firstTimestamp lastTimestamp eventTime reportingComponent",
        involvedObject=_REFERENCE,
        related=_REFERENCE,
        source=of("component"),
        series=of("count lastObservedTime"),
    ),
    "Lease": of(spec=of("holderIdentity leaseDurationSeconds acquireTime renewTime leaseTransitions")),
    "Namespace": of(status=of("phase")),
    "PriorityClass": of("value globalDefault preemptionPolicy"),
    "ResourceQuota": of(
        spec=of("hard scopes", scopeSelector=of(matchExpressions=of("scopeName operator values"))),
        status=of("hard used"),
    ),
    "Deployment": of(
        spec=of("replicas paused", selector=SELECTOR, template=TEMPLATE),
        status=of("replicas readyReplicas availableReplicas updatedReplicas", conditions=CONDITIONS),
    ),
    "HorizontalPodAutoscaler": of(
        spec=of("minReplicas maxReplicas", scaleTargetRef=_REFERENCE),
        status=of("currentReplicas desiredReplicas lastScaleTime", conditions=CONDITIONS),
    ),
    "ResourceClaim": of(
        spec=_CLAIM_SPEC,
        status=of(
            allocation=of(
                devices=of(
                    results=of("request driver pool device adminAccess shareID consumedCapacity", tolerations=TAINTS)
                ),
                nodeSelector=of(nodeSelectorTerms=_NODE_TERM),
            ),
            reservedFor=of("resource name uid"),
        ),
    ),
    "ResourceClaimTemplate": of(spec=of(metadata=METADATA, spec=_CLAIM_SPEC)),
    "ResourceSlice": of(
        spec=of(
            "driver nodeName allNodes",
            pool=of("name generation resourceSliceCount"),
            sharedCounters=of("name counters"),
            devices=of(
                "name allowMultipleAllocations",
                capacity=of(memory=of("value")),
                attributes=of(_ATTRIBUTES),
                taints=TAINTS,
                consumesCounters=of("counterSet counters"),
            ),
        )
    ),
    "DeviceTaintRule": of(spec=of(deviceSelector=of("driver pool device"), taint=TAINTS)),
    # The rest are never watched. A profile may make them, and a hunt's reproducer needs them.
    "DeviceClass": of(spec=of("extendedResourceName", selectors=of(cel=of("expression")))),
    "LimitRange": of(spec=of(limits=of("type min max default defaultRequest maxLimitRequestRatio"))),
    "PodDisruptionBudget": of(spec=of("minAvailable maxUnavailable", selector=SELECTOR)),
    "RuntimeClass": of("handler", overhead=of("podFixed"), scheduling=of("nodeSelector", tolerations=TAINTS)),
    "ValidatingAdmissionPolicy": of(
        spec=of(
            "failurePolicy",
            matchConstraints=of(resourceRules=_RULES, namespaceSelector=SELECTOR, objectSelector=SELECTOR),
            matchConditions=of("name expression"),
            variables=of("name expression"),
            validations=of("expression message messageExpression reason"),
        )
    ),
    "ValidatingAdmissionPolicyBinding": of(
        spec=of(
            "policyName validationActions",
            matchResources=of(resourceRules=_RULES, namespaceSelector=SELECTOR, objectSelector=SELECTOR),
        )
    ),
}


def _at(path: str, fields: Fields | None = None) -> Fields:
    """Without `fields`, what is there is kept whole."""
    *above, last = path.replace("[]", "").split(".")
    fields = Fields((), {last: fields}) if fields else of(last)
    return functools.reduce(lambda inner, key: Fields((), {key: inner}), reversed(above), fields)


def _of_job(kind: JobKind) -> Fields:
    parts = [of(status=of(conditions=CONDITIONS)), *map(_at, filter(None, (kind.state, kind.suspend, kind.restarts)))]
    for sets in kind.pod_sets:
        parts += [_at(f"{sets.each}.{path}", TEMPLATE) for path in sets.templates]
        parts += [_at(f"{sets.each}.{path}") for path in (sets.named_by, *sets.counts) if path]
    return functools.reduce(Fields.__or__, parts)


@functools.cache
def kinds() -> dict[str, Fields]:
    """Where several API groups have a kind of one name, it keeps the fields of all."""
    found = {each.resource.kind: ANY_KIND | _of_job(each) for each in KINDS if each.resource.kind not in _KINDS}
    for table in (_KINDS, *(pkgutil.resolve_name(each.kept_fields) for each in schedulers() if each.kept_fields)):
        found |= {kind: found.get(kind, ANY_KIND) | fields for kind, fields in table.items()}
    return found
