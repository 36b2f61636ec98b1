/** selected_jobs: A row of `jobs` that the verdict is about, and that the check's options select.
  jobs.*
*/
CREATE VIEW selected_jobs AS
FROM jobs
WHERE selects('tenant', tenant) AND selects('priority', priority) AND selects('load', load) AND judged(job)
    AND job NOT IN (SELECT job FROM _service_jobs)
    AND job NOT IN (SELECT job FROM _fractions JOIN _pods USING (uid) WHERE share = 0)
    -- A recording sees every pod of a cluster, and most have nothing to do with accelerators.
    AND (NOT is_recording() OR (job IN (SELECT job FROM job_specs WHERE accelerated)
        AND coalesce(finished_s > start_s(), true)));
