"""The objects that give a tenant an identity of its own, and hold it to the priorities that it was granted."""

from collections.abc import Iterator, Sequence

from stormgpu.kube import labels
from stormgpu.kube import resources as r
from stormgpu.kube.api import Json

ACCOUNT = "submitter"
NOT_GRANTED = "this priority was not granted"
# In CEL, the priority classes that a Pod or a Job names.
PRIORITY_PLACES = (
    "[string(object.spec.?priorityClassName.orValue(''))]",
    "[string(object.spec.?template.?spec.?priorityClassName.orValue(''))]",
)


def account(
    metadata: Json, submitted: Sequence[r.Resource], readable: Sequence[r.Resource]
) -> Iterator[tuple[r.Resource, Json]]:
    rules = [
        {"apiGroups": [each.group], "resources": [each.plural], "verbs": verbs}
        for verbs, kinds in ((["create"], submitted), (["list", "watch"], readable))
        for each in kinds
    ]
    yield r.SERVICE_ACCOUNTS, {"metadata": metadata}
    yield r.ROLES, {"metadata": metadata, "rules": rules}
    subjects = [{"kind": "ServiceAccount", "name": ACCOUNT, "namespace": metadata["namespace"]}]
    role = {"apiGroup": r.ROLES.group, "kind": "Role", "name": ACCOUNT}
    yield r.ROLE_BINDINGS, {"metadata": metadata, "roleRef": role, "subjects": subjects}


def priority_policy(
    metadata: Json, submitted: Sequence[r.Resource], places: Sequence[str], allowed: list[str]
) -> Iterator[tuple[r.Resource, Json]]:
    """For the namespace of its own name. RBAC cannot look into an object, nor a ResourceQuota at a queue's classes."""
    rules = [
        {"apiGroups": [each.group], "apiVersions": ["*"], "resources": [each.plural]}
        | {"operations": ["CREATE", "UPDATE"]}
        for each in submitted
    ]
    selector = {"matchLabels": {labels.NAMESPACE: metadata["name"]}}
    expression = f"({' + '.join(places)}).all(name, name in {allowed})"
    spec = {
        "matchConstraints": {"namespaceSelector": selector, "resourceRules": rules},
        "validations": [{"expression": expression, "message": NOT_GRANTED, "reason": "Forbidden"}],
    }
    yield r.POLICIES, {"metadata": metadata, "spec": spec}
    binding = {"policyName": metadata["name"], "validationActions": ["Deny"]}
    yield r.POLICY_BINDINGS, {"metadata": metadata, "spec": binding}
