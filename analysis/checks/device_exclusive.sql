/*
summary: No device is allocated to two claims at once.
violation: a device was allocated twice
role: invariant
reads: [ResourceClaim]
promise: devices
certain: true
recorded: true
*/
CREATE VIEW summary AS
SELECT count(*) AS examined,
    CASE WHEN _recording() THEN count(*) > 0 ELSE EXISTS (FROM jobs WHERE gpus > 0) END AS applies
FROM allocations;

-- Claims are ordered by version, so no timing is involved.
SELECT node, device, allocated_s AS t_s, claim, job, arg_max(claim, coalesce(until_rv, 2 ** 62)) OVER earlier AS held_by
FROM allocations
WINDOW earlier AS (PARTITION BY node, device ORDER BY from_rv ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
QUALIFY from_rv < max(coalesce(until_rv, 2 ** 62)) OVER earlier
ORDER BY from_rv, device;
