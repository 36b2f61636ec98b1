-- Who had what, and when. Other people's jobs that have no tenant count under `(others)`.

CREATE VIEW _holdings AS
SELECT job, coalesce(j.tenant, '(others)') AS tenant, node, p.gpus, p.bound_s AS from_s,
    coalesce(p.ended_s, end_s()) AS to_s
FROM pods p LEFT JOIN jobs j USING (job)
WHERE p.gpus > 0 AND p.bound_s < coalesce(p.ended_s, end_s());

CREATE VIEW _waitings AS
SELECT job, coalesce(tenant, '(others)') AS tenant, gpus, greatest(w.from_s, start_s()) AS from_s,
    w.from_s + wait_s AS to_s
FROM waits w JOIN jobs USING (job)
WHERE wait_s > 0 AND (gpus > 0 OR load IS NOT NULL);

-- For each tenant, how many of some stretches are under way, and their GPUs, from each change to the next.
CREATE MACRO _levels(stretches) AS TABLE
SELECT tenant, t_s AS from_s, lead(t_s, 1, end_s()) OVER w AS to_s, sum(sum(sign)) OVER w::BIGINT AS number,
    sum(sum(sign * gpus)) OVER w::BIGINT AS gpus
FROM (SELECT tenant, gpus, unnest([from_s, to_s]) AS t_s, unnest([1, -1]) AS sign FROM query_table(stretches))
GROUP BY tenant, t_s
WINDOW w AS (PARTITION BY tenant ORDER BY t_s)
QUALIFY t_s < end_s();

/** allocation: What a tenant held, from one change to the next.
  tenant: Who.
  from_s, to_s: The stretch.
  pods, gpus: Its pods with GPUs that were bound and had not ended, and their GPUs.
*/
CREATE VIEW allocation AS SELECT tenant, from_s, to_s, number AS pods, gpus FROM _levels('_holdings');

/** queue_depth: What a tenant had waiting, from one change to the next.
  tenant: Who.
  from_s, to_s: The stretch.
  jobs, gpus: Its waiting jobs, and the GPUs that they wanted.
*/
CREATE VIEW queue_depth AS SELECT tenant, from_s, to_s, number AS jobs, gpus FROM _levels('_waitings');

/** tenant_usage: A tenant over the whole run.
  tenant: Who.
  jobs, started, preemptions: Its jobs, those that started, and how often they were preempted.
  gpu_hours, peak_gpus: What it held in all, and at most.
  wait_p50_s, wait_p95_s, wait_max_s: Its jobs' first waits. One that has not ended counts as long as it is so far.
*/
CREATE VIEW tenant_usage AS
WITH asked AS (
    SELECT coalesce(tenant, '(others)') AS tenant, count(*) AS jobs, count(started_s) AS started,
        sum(preemptions)::BIGINT AS preemptions, quantile_disc(wait_s, 0.5) AS wait_p50_s,
        quantile_disc(wait_s, 0.95) AS wait_p95_s, max(wait_s) AS wait_max_s
    FROM jobs LEFT JOIN (FROM waits WHERE first) USING (job)
    WHERE gpus > 0 OR load IS NOT NULL
    GROUP BY ALL
),
held AS (SELECT tenant, sum(gpus * (to_s - from_s)) / 3600 AS hours, max(gpus) AS peak FROM allocation GROUP BY tenant)
SELECT tenant, jobs, started, preemptions, coalesce(hours, 0) AS gpu_hours, coalesce(peak, 0) AS peak_gpus, wait_p50_s,
    wait_p95_s, wait_max_s
FROM asked LEFT JOIN held USING (tenant)
ORDER BY tenant;

/** leadership: A holder of a leader's Lease, over a stretch of time.
  namespace, lease: The Lease.
  holder: Its holder's identity. It is empty once a leader has stepped down.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
*/
CREATE VIEW leadership AS
SELECT namespace, lease, holder, t_s AS from_s, lead(t_s) OVER (PARTITION BY namespace, lease ORDER BY rv) AS to_s
FROM (
    SELECT namespace, name AS lease, t_s, resource_version AS rv,
        coalesce(object ->> '$.spec.holderIdentity', '') AS holder
    FROM events
    WHERE kind = 'Lease' AND t_s <= end_s() AND NOT starts_with(name, 'apiserver-')
    QUALIFY holder IS DISTINCT FROM lag(holder) OVER (PARTITION BY namespace, name ORDER BY rv, t_s)
);
