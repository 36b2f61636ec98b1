CREATE VIEW _holdings AS
SELECT job, coalesce(j.tenant, '(others)') AS tenant, node, p.gpus, p.bound_s AS from_s,
    coalesce(p.ended_s, end_s()) AS to_s
FROM pods p LEFT JOIN jobs j USING (job)
WHERE p.gpus > 0 AND p.bound_s < coalesce(p.ended_s, end_s());
