/** upgrades: An upgrade or a rollback that was carried through.
  fault, target: Its id, and `kubernetes` or the scheduler.
  from_version, to_version: As the profile names them.
  from_s, to_s: When it began, and when every component had a leader of the new version.
*/
CREATE TABLE upgrades AS
SELECT id AS fault, component AS target, spec ->> '$.fault.version' AS from_version, spec ->> '$.fault.to' AS to_version,
    injected_s AS from_s, restored_s AS to_s
FROM faults JOIN (SELECT id, spec FROM _plan_faults) USING (id)
WHERE disturbs(id, 'version') AND confirmed_s IS NOT NULL AND restored_s <= end_s()
ORDER BY from_s;
