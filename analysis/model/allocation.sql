/** allocation: What a tenant held, from one change to the next.
  tenant: Who.
  from_s, to_s: The stretch.
  pods, gpus: Its pods with GPUs that were bound and had not ended, and their GPUs.
*/
CREATE VIEW allocation AS SELECT tenant, from_s, to_s, number AS pods, gpus FROM tenant_levels('_holdings');
