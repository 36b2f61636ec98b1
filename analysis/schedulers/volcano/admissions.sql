SELECT job, admitted_s AS from_s FROM _volcano_groups WHERE admitted_s IS NOT NULL;
