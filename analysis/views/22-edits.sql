-- An object that an operator created, patched or deleted, by the profile's name for it.
CREATE TABLE _edits AS
SELECT injected_s AS t_s, substr(f.kind, 8) AS verb, split_part(object, '/', 1) AS kind,
    split_part(object, '/', 2) AS name, spec ->> '$.fault.tenant' AS tenant,
    coalesce((spec ->> '$.fault.propagation') = 'Orphan', false) AS orphaning
FROM (SELECT *, unnest(targets) AS object FROM faults WHERE kind LIKE 'object-%' AND confirmed_s IS NOT NULL) f
JOIN (SELECT id, spec FROM _plan_faults) USING (id);

SET VARIABLE altered = (
    SELECT list(DISTINCT job)
    FROM (
        SELECT name AS job FROM _edits WHERE verb = 'patch' AND kind IN ('Job', 'Pod', 'Workload', 'PodGroup')
        UNION ALL
        SELECT job FROM _plan_jobs j JOIN _edits e ON e.name = j.priority AND e.kind LIKE '%PriorityClass'
    )
);

-- The jobs that an operator deleted, or whose bare pod.
CREATE VIEW _stopped AS
SELECT target AS job, injected_s AS t_s, false AS orphaning FROM _hits WHERE kind = 'job-stop'
UNION ALL
SELECT e.name, t_s, orphaning AND e.kind = 'Job'
FROM _edits e JOIN _plan_jobs j ON j.job = e.name AND j.kind = e.kind
WHERE verb = 'delete';

-- The views follow what becomes of these objects. After an edit of any other, nothing says who should have room.
CREATE MACRO _unforeseeable(of_tenant) AS EXISTS (
    FROM _edits e
    WHERE e.kind NOT IN (
            'Job', 'Pod', 'Workload', 'PodGroup', 'Node', 'ResourceQuota', 'Cohort', 'ClusterQueue', 'PriorityClass',
            'WorkloadPriorityClass'
        )
        AND coalesce(CASE e.kind WHEN 'Queue' THEN e.name ELSE e.tenant END = of_tenant, true)
);

-- A stretch in which the deciding scheduler may not have heard of a limit that an operator changed.
CREATE VIEW _stale_limits AS
SELECT a.injected_s AS from_s, h.over_s + timer('leader_renew_deadline') + skew_s() AS to_s
FROM _hits a JOIN _hits h ON a.injected_s BETWEEN h.injected_s - skew_s() AND h.over_s
WHERE a.component = 'operator' AND _queued() AND h.component = getvariable('decider') AND h.kind <> 'controller-kill';
