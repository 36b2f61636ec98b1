/** deployments: A version of a service's Deployment.
  service, t_s, rv: Which, and when.
  wanted: The replicas that it asks for.
*/
CREATE VIEW deployments AS
SELECT name AS service, t_s, resource_version AS rv,
    CASE type WHEN 'DELETED' THEN 0 ELSE CAST(object ->> '$.spec.replicas' AS BIGINT) END AS wanted
FROM events
WHERE kind = 'Deployment' AND t_s <= end_s() AND _owned(namespace, name) AND name IN (SELECT service FROM services);
