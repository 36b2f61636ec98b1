/*
summary: Only the replica that holds a component's lease acts for it.
violation: a replica acted without holding the lease
role: invariant
promise: single_leader
certain: true
*/
-- A Lease shows one holder whatever happens, so this reads what each replica wrote. Events and reviews change nothing,
-- and every replica may look after its certificates.
CREATE TABLE replicated AS
SELECT component FROM components WHERE component NOT IN ('apiserver', 'etcd') AND replicas > 1;

CREATE TABLE acts AS
SELECT component, replica, received_s, verb, resource, name
FROM writes SEMI JOIN replicated USING (component)
WHERE status < 300 AND received_s >= 0
    AND NOT regexp_matches(resource, '^(leases|events|secrets|customresourcedefinitions)$|(reviews|configurations)$');

CREATE VIEW summary AS SELECT count(*) AS examined, EXISTS (FROM replicated) AS applies FROM acts;

WITH renewals AS (
    SELECT component, replica, received_s
    FROM writes
    WHERE resource = 'leases' AND status < 300 AND is_leader_lease(name)
),
timed AS (
    SELECT a.*, latest.replica AS leader,
        -- A leader learns that it is deposed by failing to renew, which it cannot try while frozen or cut off.
        -- An API server that was frozen takes in what was sent to it long before.
        greatest(
            own.received_s + timer('leader_lease'),
            (
                SELECT max(h.healed_s) FROM fault_targets h
                WHERE (h.target = a.replica OR h.component = 'apiserver') AND NOT disturbs(h.id, 'process')
                    AND h.injected_s <= a.received_s
            )
        ) + timer('leader_retry') + timer('leader_renew_deadline') AS allowed_until_s,
        own.received_s IS NOT NULL AS has_led
    FROM acts a
    ASOF LEFT JOIN renewals latest ON latest.component = a.component AND latest.received_s <= a.received_s
    ASOF LEFT JOIN renewals own ON own.replica = a.replica AND own.received_s <= a.received_s
)
SELECT replica, leader, received_s AS t_s, verb, resource, name
FROM timed j
WHERE CASE
    -- With no election at all, any two replicas that act are one too many.
    WHEN leader IS NULL THEN EXISTS (FROM acts a WHERE a.component = j.component AND a.replica <> j.replica
        AND NOT EXISTS (FROM renewals r WHERE r.component = j.component))
    ELSE leader <> replica AND (NOT has_led OR received_s > allowed_until_s)
END
ORDER BY t_s;
