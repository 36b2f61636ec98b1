/*
summary: No GPU is allocated to two claims at once, unless it is meant to be shared.
violation: a device was allocated twice
role: invariant
reads: [ResourceClaim]
promise: devices
certain: true
recorded: true
*/
CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 OR (NOT is_recording() AND EXISTS (FROM jobs WHERE gpus > 0)) AS applies
FROM allocations;

-- Claims are ordered by version, so no timing is involved. A device's name is its driver's own.
SELECT node, device, allocated_s AS t_s, claim, job,
    arg_max(claim, coalesce(until_rv, 2 ** 62)) FILTER (NOT shared) OVER earlier AS held_by,
    CASE WHEN shared OR from_rv >= coalesce(max(coalesce(until_rv, 2 ** 62)) FILTER (NOT shared) OVER earlier, 0)
        THEN 'one of the claims has admin access, or a share of the device'
    END AS excused
FROM allocations
WINDOW earlier AS (PARTITION BY driver, node, device ORDER BY from_rv ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
QUALIFY from_rv < max(coalesce(until_rv, 2 ** 62)) OVER earlier
ORDER BY from_rv, device;
