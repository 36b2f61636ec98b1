-- Each version of a ClusterQueue or a Cohort.
CREATE TABLE _kueue_members AS
WITH parsed AS (
    SELECT t_s, rv, type, kind, name, from_json(object, '{
        "metadata": {"labels": {"stormgpu.io/tenant": "VARCHAR"}, "deletionTimestamp": "VARCHAR"},
        "spec": {"cohortName": "VARCHAR", "parentName": "VARCHAR", "queueingStrategy": "VARCHAR",
            "fairSharing": {"weight": "VARCHAR"},
            "namespaceSelector": {"matchLabels": "MAP(VARCHAR, VARCHAR)",
                "matchExpressions": [{"key": "VARCHAR", "operator": "VARCHAR", "values": ["VARCHAR"]}]},
            "preemption": {"withinClusterQueue": "VARCHAR", "reclaimWithinCohort": "VARCHAR"},
            "resourceGroups": [{"flavors": [{"name": "VARCHAR", "resources": [{"name": "VARCHAR",
                "nominalQuota": "VARCHAR", "borrowingLimit": "VARCHAR", "lendingLimit": "VARCHAR"}]}]}]},
        "status": {"conditions": [{"type": "VARCHAR", "status": "VARCHAR"}],
            "flavorsReservation": [{"name": "VARCHAR", "resources": [{"name": "VARCHAR", "total": "VARCHAR"}]}]}}') AS o
    FROM (
        SELECT *, 'ClusterQueue' AS kind FROM _objects('kueue.x-k8s.io', 'ClusterQueue')
        UNION ALL
        SELECT *, 'Cohort' FROM _objects('kueue.x-k8s.io', 'Cohort')
    )
)
SELECT t_s, lead(t_s) OVER (PARTITION BY kind, name ORDER BY rv, t_s) AS next_s, rv, kind, name,
    kind || ' ' || name AS member, type = 'DELETED' AS gone,
    coalesce(CASE WHEN NOT is_recording() THEN o.metadata.labels['stormgpu.io/tenant'] END, name) AS tenant,
    'Cohort ' || nullif(coalesce(o.spec.cohortName, o.spec.parentName), '') AS parent,
    coalesce(o.spec.queueingStrategy = 'StrictFIFO', false) AS strict,
        o.spec.preemption.withinClusterQueue AS within_queue,
    o.spec.preemption.reclaimWithinCohort AS reclaim, _quantity(o.spec.fairSharing.weight) AS weight,
    -- Without a selector it takes no namespace.
    CASE WHEN o.spec.namespaceSelector IS NOT NULL THEN list_concat(
        _requirements(o.spec.namespaceSelector.matchLabels), o.spec.namespaceSelector.matchExpressions)
    END AS namespaces,
    -- One that is being deleted admits nothing, whatever its status still says.
    _condition(o.status.conditions, 'Active', 'True') IS NOT NULL AND o.metadata.deletionTimestamp IS NULL AS active,
    flatten([flatten([[
        {resource_group: nth, flavor: f.name, resource: r.name, nominal: _quantity(r.nominalQuota),
            borrow: _quantity(r.borrowingLimit), lend: _quantity(r.lendingLimit)}
        FOR r IN f.resources] FOR f IN g.flavors]) FOR g, nth IN o.spec.resourceGroups
    ]) AS shares,
    o.status.flavorsReservation AS reported
FROM parsed;
