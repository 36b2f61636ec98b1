-- An object that an operator created, patched or deleted, by the profile's name for it.
CREATE TABLE _edits AS
SELECT injected_s AS t_s, substr(f.kind, 8) AS verb, split_part(object, '/', 1) AS kind,
    split_part(object, '/', 2) AS name, spec ->> '$.fault.tenant' AS tenant,
    coalesce((spec ->> '$.fault.propagation') = 'Orphan', false) AS orphaning,
    contains(concat(spec ->> '$.fault.patch', spec ->> '$.fault.manifest'), 'nvidia.com') AS of_gpus
FROM (SELECT *, unnest(targets) AS object FROM faults WHERE kind LIKE 'object-%' AND confirmed_s IS NOT NULL) f
JOIN (SELECT id, spec FROM _plan_faults) USING (id);

SET VARIABLE altered = (
    SELECT list(DISTINCT job)
    FROM (
        SELECT name AS job FROM _edits WHERE verb = 'patch' AND kind IN ('Job', 'Pod', 'Workload', 'PodGroup')
        UNION ALL
        SELECT job FROM _plan_jobs j JOIN _edits e ON e.name = j.priority AND e.kind LIKE '%PriorityClass'
        UNION ALL
        SELECT job FROM _plan_jobs j JOIN _edits e ON e.name = j.tenant AND e.kind = 'Namespace'
    )
);

-- The jobs that an operator deleted. Kueue deletes a bare pod with its Workload.
CREATE VIEW _stopped AS
SELECT target AS job, injected_s AS t_s, false AS orphaning FROM _hits WHERE kind = 'job-stop'
UNION ALL
SELECT e.name, t_s, orphaning AND e.kind = 'Job'
FROM _edits e JOIN _plan_jobs j ON j.job = e.name
WHERE verb = 'delete' AND (e.kind = j.kind OR (e.kind = 'Workload' AND j.kind = 'Pod'));

-- The views follow what becomes of these objects. After an edit of any other, nothing says who should have room.
CREATE MACRO _unforeseeable(of_tenant) AS EXISTS (
    FROM _edits e
    WHERE e.kind NOT IN ('Job', 'Pod', 'Workload', 'PodGroup', 'Node', 'Cohort', 'ClusterQueue')
        AND e.kind NOT LIKE '%PriorityClass' AND NOT (e.kind = 'ResourceQuota' AND (e.verb = 'delete' OR e.of_gpus))
        AND coalesce(CASE e.kind WHEN 'Queue' THEN e.name ELSE e.tenant END = of_tenant, true)
);

-- A stretch in which the deciding scheduler may have decided by a limit that an operator had changed.
CREATE VIEW _stale_limits AS
WITH changes AS (
    SELECT unnest([injected_s, healed_s]) AS t_s FROM _hits WHERE kind IN ('quota-change', 'queue-pause')
    UNION
    SELECT t_s FROM _edits WHERE kind IN ('Cohort', 'ClusterQueue', 'Queue')
    UNION
    SELECT unnest(flatten([[w.from_s, w.to_s] FOR w IN windows])) FROM _classes
)
SELECT t_s AS from_s, skew_s() + CASE h.kind
        WHEN 'latency' THEN t_s + 2 * CAST(spec ->> '$.fault.delay_s' AS DOUBLE)
        ELSE over_s + timer('leader_renew_deadline')
    END AS to_s
FROM _hits h JOIN (SELECT id, spec FROM _plan_faults) USING (id)
JOIN changes ON t_s BETWEEN injected_s - skew_s() AND over_s
WHERE _queued() AND component = getvariable('decider') AND CASE
    WHEN h.kind IN ('watch-delay', 'relist')
        THEN (spec ->> '$.fault.resource') IN ('cohorts', 'clusterqueues', 'queues')
    ELSE h.kind IN ('partition', 'controller-pause', 'request-hold', 'latency')
END;
