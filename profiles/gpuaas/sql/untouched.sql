-- Jobs of the outsider that were queued, or turned away.
SELECT job, 'it was queued' AS problem FROM jobs SEMI JOIN workloads USING (job) WHERE load = 'outsider'
UNION
SELECT job, message FROM jobs JOIN requests ON name = job WHERE load = 'outsider' AND outcome <> 'ok'
