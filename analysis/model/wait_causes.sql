/** wait_causes: What a job was waiting for, over a part of a wait. The parts cover each of `waits`, as far as that was
    observed. [Causes](postmortem.md#causes) says how they are found.
  job, tenant: Who waited.
  wait_from_s: The `from_s` of its row in `waits`.
  from_s, to_s: The part.
  cause: `quota`, `capacity`, `fragmentation`, `job ahead`, `admission check`, `taint or selector`, `fault`, `backoff`,
    `suspension`, `start-up` or `unknown`. In a large run, all but the longest waits are `not examined`.
  quota: The queue, cohort or ResourceQuota that had no room, as kind and name.
  resource, flavor: What it lacked.
  holder: The job that held most of that or was ahead, the admission check, or the fault. A node that was down with no
    fault of ours stands for one. `wait_holders` has more.
  detail: What else is known, in words.
*/
CREATE TABLE wait_causes AS
WITH parts AS (
    SELECT *, count_if(turned) OVER (PARTITION BY job ORDER BY id) AS part
    FROM (
        SELECT *, hash(wait_from_s, cause, quota, resource, flavor) AS state,
            state IS DISTINCT FROM lag(state) OVER (PARTITION BY job ORDER BY id) AS turned
        FROM _wait_findings
    )
),
holders AS (
    SELECT DISTINCT ON (job, part) job, part, h.holder
    FROM parts JOIN _wait_holdings h USING (id)
    GROUP BY job, part, h.holder
    ORDER BY round(sum(coalesce(quantity, 1) * (to_s - from_s)), 6) DESC, min(since_s), h.holder
)
SELECT job, tenant, wait_from_s, min(from_s) AS from_s, max(to_s) AS to_s, cause, quota, resource, flavor, h.holder,
    mode(detail ORDER BY id) AS detail
FROM parts LEFT JOIN holders h USING (job, part)
GROUP BY job, tenant, wait_from_s, part, cause, quota, resource, flavor, h.holder
ORDER BY job, min(from_s);
