CREATE TABLE _claim_events AS
SELECT t_s, rv, listed, namespace, name, uid, type = 'DELETED' AS gone,
    gone OR o.metadata.deletionTimestamp IS NOT NULL AS deleting, o.metadata.ownerReferences[1].uid AS pod_uid,
    [r.exactly FOR r IN o.spec.devices.requests] AS asked,
    CASE WHEN NOT gone THEN o.status.allocation.devices.results END AS results
FROM (
    SELECT *, from_json(object, '{"metadata": {"ownerReferences": [{"uid": "VARCHAR"}], "deletionTimestamp": "VARCHAR"},
        "spec": {"devices": {"requests": [{"exactly": {"deviceClassName": "VARCHAR", "count": "BIGINT"}}]}},
        "status": {"allocation": {"devices": {"results": [{"driver": "VARCHAR", "pool": "VARCHAR", "device": "VARCHAR",
            "adminAccess": "BOOLEAN", "shareID": "VARCHAR", "consumedCapacity": "MAP(VARCHAR, VARCHAR)",
            "tolerations": [{"operator": "VARCHAR"}]}]}}}}') AS o
    FROM _objects('resource.k8s.io', 'ResourceClaim')
);
