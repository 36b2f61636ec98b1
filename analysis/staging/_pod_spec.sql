-- Of a pod's spec, what decides where it can run.
CREATE MACRO _pod_spec(spec) AS from_json(spec, '{
    "containers": [{"resources": {"requests": "MAP(VARCHAR, VARCHAR)", "limits": "MAP(VARCHAR, VARCHAR)"},
        "ports": [{"hostPort": "BIGINT"}]}],
    "initContainers": [{"restartPolicy": "VARCHAR",
        "resources": {"requests": "MAP(VARCHAR, VARCHAR)", "limits": "MAP(VARCHAR, VARCHAR)"}}],
    "resources": {"requests": "MAP(VARCHAR, VARCHAR)"}, "overhead": "MAP(VARCHAR, VARCHAR)",
    "resourceClaims": [{"resourceClaimTemplateName": "VARCHAR"}], "nodeSelector": "MAP(VARCHAR, VARCHAR)",
    "tolerations": [{"key": "VARCHAR", "operator": "VARCHAR", "value": "VARCHAR", "effect": "VARCHAR"}],
    "affinity": {
        "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{
            "matchExpressions": [{"key": "VARCHAR", "operator": "VARCHAR", "values": ["VARCHAR"]}],
            "matchFields": [{"key": "VARCHAR", "operator": "VARCHAR", "values": ["VARCHAR"]}]}]}},
        "podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "VARCHAR"}]},
        "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "VARCHAR"}]}},
    "topologySpreadConstraints": [{"whenUnsatisfiable": "VARCHAR"}],
    "volumes": [{"persistentVolumeClaim": {"readOnly": "BOOLEAN"}, "ephemeral": {"readOnly": "BOOLEAN"}}],
    "schedulerName": "VARCHAR", "priority": "BIGINT", "priorityClassName": "VARCHAR", "preemptionPolicy": "VARCHAR",
    "terminationGracePeriodSeconds": "BIGINT", "activeDeadlineSeconds": "BIGINT"}');
