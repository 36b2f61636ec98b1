-- The devices of each class that a template's claims ask for. One with admin access takes none from others.
CREATE TABLE _claim_templates AS
SELECT namespace, name, r.exactly.deviceClassName AS class, sum(r.exactly.count) AS devices,
    bool_or(r.exactly.capacity IS NOT NULL) AS in_part, bool_or(len(r.exactly.selectors) > 0) IS TRUE AS choosy
FROM (
    SELECT namespace, name, unnest(from_json(arg_max(object, rv),
        '{"spec": {"spec": {"devices": {"requests": [{"exactly":
        {"deviceClassName": "VARCHAR", "count": "BIGINT", "adminAccess": "BOOLEAN", "capacity": "JSON",
            "selectors": ["JSON"]}}]}}}}').spec.spec.devices.requests) AS r
    FROM _objects('resource.k8s.io', 'ResourceClaimTemplate')
    GROUP BY namespace, name
)
WHERE r.exactly.count IS NOT NULL AND r.exactly.adminAccess IS NOT TRUE
GROUP BY ALL;
