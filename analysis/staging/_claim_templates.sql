-- The devices of each class that a template's claims ask for. One with admin access takes none from others.
CREATE TABLE _claim_templates AS
SELECT namespace, name, r.exactly.deviceClassName AS class, sum(r.exactly.count) AS devices
FROM (
    SELECT namespace, name, unnest(from_json(arg_max(object, rv),
        '{"spec": {"spec": {"devices": {"requests": [{"exactly":
        {"deviceClassName": "VARCHAR", "count": "BIGINT", "adminAccess": "BOOLEAN"}}]}}}}').spec.spec.devices.requests)
            AS r
    FROM _objects('resource.k8s.io', 'ResourceClaimTemplate')
    GROUP BY namespace, name
)
WHERE r.exactly.count IS NOT NULL AND r.exactly.adminAccess IS NOT TRUE
GROUP BY ALL;
