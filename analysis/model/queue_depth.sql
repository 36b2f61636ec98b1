/** queue_depth: What a tenant had waiting, from one change to the next.
  tenant: Who.
  from_s, to_s: The stretch.
  jobs, gpus: Its waiting jobs, and the GPUs that they wanted.
*/
CREATE VIEW queue_depth AS SELECT tenant, from_s, to_s, number AS jobs, gpus FROM tenant_levels('tenant_waits');
