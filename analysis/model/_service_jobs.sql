-- The replicas of a service are one job that was never planned, named after their ReplicaSet.
CREATE TABLE _service_jobs AS
SELECT DISTINCT job, service, tenant AS service_tenant
FROM (SELECT uid, service FROM _pod_events) JOIN services USING (service) JOIN (SELECT uid, job FROM pods) USING (uid);
