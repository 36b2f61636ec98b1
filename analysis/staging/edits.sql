/** edits: An object that an operator's action created, patched or deleted.
  t_s, verb: When, and which of the three.
  kind, name, tenant: The object, by the profile's name for it.
  orphaning: A deletion that left its dependents behind.
  cosmetic: A patch of nothing but metadata.
  job: For an object of a job, that job.
*/
CREATE TABLE edits AS
SELECT injected_s AS t_s, substr(f.kind, 8) AS verb, split_part(object, '/', 1) AS kind,
    split_part(object, '/', 2) AS name, spec ->> '$.fault.tenant' AS tenant,
    coalesce((spec ->> '$.fault.propagation') = 'Orphan', false) AS orphaning,
    coalesce(NOT regexp_matches(spec ->> '$.fault.patch', '["/](spec|status)["/]'), false) AS cosmetic,
    CASE WHEN split_part(object, '/', 1) IN ('Job', 'Pod', 'Workload', 'PodGroup') THEN name END AS job
FROM (SELECT *, unnest(targets) AS object FROM faults WHERE kind LIKE 'object-%' AND confirmed_s IS NOT NULL) f
JOIN (SELECT id, spec FROM _plan_faults) USING (id);
