SELECT job, least(born_s, created_s) AS from_s, least(admitted_s, finished_s) AS to_s FROM _volcano_groups
WHERE to_s IS DISTINCT FROM created_s;
