/** expectations: An `outcome` check of the profile that expects jobs not to succeed or run.
  state: `pending`, `refused` or `failed`.
  tenant, priority, load: The jobs that it selects. NULL is any.
*/
CREATE VIEW expectations AS
SELECT unnest(c.options)
FROM unnest(from_json(_manifest('profile.checks'), '[{"name": "VARCHAR", "limit": "DOUBLE",
    "options": {"state": "VARCHAR", "tenant": "VARCHAR", "priority": "VARCHAR", "load": "VARCHAR"}}]')) t(c)
WHERE c.name = 'outcome' AND c.limit > 0 AND c.options.state IN ('pending', 'refused', 'failed');
