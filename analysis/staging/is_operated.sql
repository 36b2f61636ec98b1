/** is_operated(kind): Whether an operator runs that kind of job, as one does a JobSet or a RayJob.
*/
CREATE MACRO is_operated(kind) AS coalesce(list_contains(getvariable('operated_kinds'), kind), false);
