-- A pod's node selector and required node affinity, as alternatives that each list requirements.
CREATE MACRO _node_terms(spec) AS [
    list_concat(term, _requirements(spec.nodeSelector))
    FOR term IN coalesce([
        list_concat(t.matchExpressions, t.matchFields)
        FOR t IN spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms
    ], [[]])
];
