CREATE TABLE _kueue_evictions AS
SELECT r.uid, r.nth, r.job, r.queue, evicted_s AS t_s, eviction = 'Preempted' AS preemption, released_s,
    CASE WHEN preemption THEN named.job END AS preemptor,
    CASE WHEN preemption THEN coalesce(preempted.reason, eviction) ELSE eviction END AS reason,
    -- Kueue's own late admission patch can erase an eviction.
    unmarked AS withdrawn
FROM _kueue_reservations r
LEFT JOIN (SELECT DISTINCT uid, job FROM _kueue_workloads) named
    ON named.uid = regexp_extract(preempted.message, '\(UID: ([^,)]+)', 1)
WHERE evicted_s IS NOT NULL;
