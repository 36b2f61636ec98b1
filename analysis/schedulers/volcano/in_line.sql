SELECT job, created_s AS from_s, least(admitted_s, finished_s) AS to_s FROM _volcano_groups;
