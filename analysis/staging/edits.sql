/** edits: An object that an operator's action created, patched or deleted.
  t_s, verb: When, and which of the three.
  kind, name, tenant: The object, by the profile's name for it.
  orphaning: A deletion that left its dependents behind.
  cosmetic, suspending: A patch of nothing but metadata, and one of nothing but a Job's `suspend`.
  job: For an object of a job, that job.
*/
CREATE TABLE edits AS
WITH planned AS (
    SELECT id, spec ->> '$.fault.tenant' AS tenant, (spec ->> '$.fault.propagation') = 'Orphan' AS orphaning,
        spec -> '$.fault.patch' AS patch,
        CASE json_type(patch) WHEN 'ARRAY' THEN patch ->> '$[*].path' WHEN 'OBJECT' THEN list_concat(
            ['/' || key FOR key IN json_keys(patch) IF key <> 'spec'],
            ['/spec/' || key FOR key IN json_keys(patch, '$.spec')]
        ) END AS paths
    FROM _plan_faults
)
SELECT injected_s AS t_s, substr(f.kind, 8) AS verb, split_part(object, '/', 1) AS kind,
    split_part(object, '/', 2) AS name, tenant, orphaning IS TRUE AS orphaning,
    list_bool_and([starts_with(path, '/metadata') FOR path IN paths]) IS TRUE AS cosmetic,
    list_bool_and([path = '/spec/suspend' FOR path IN paths]) IS TRUE AS suspending,
    CASE WHEN split_part(object, '/', 1) IN ('Job', 'Pod', 'Workload', 'PodGroup') OR is_operated(split_part(object, '/', 1))
        THEN name
    END AS job
FROM (SELECT *, unnest(targets) AS object FROM faults WHERE disturbs(id, 'objects') AND confirmed_s IS NOT NULL) f
JOIN planned USING (id);
