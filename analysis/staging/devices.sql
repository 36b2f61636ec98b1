/** devices: A GPU of a DRA ResourceSlice.
  node, device: Where it is, and its name there.
  gpu_uuid, model: What it is.
  numa, nvlink: Its domains.
  offered: Its slice still had it at the end, with no taint.
*/
CREATE TABLE devices AS
SELECT DISTINCT ON (node, d.name) node, d.name AS device, d.attributes.uuid.string AS gpu_uuid,
    d.attributes.productName.string AS model, d.attributes['stormgpu.io/numaNode'].int AS numa,
    d.attributes['stormgpu.io/nvlinkDomain'].int AS nvlink,
    last AND NOT EXISTS (FROM device_taints t WHERE t.pool = s.pool AND t.device = d.name AND to_s IS NULL) AS offered
FROM (SELECT node, unnest(devices) AS d, pool, last
    FROM (SELECT *, rv = max(rv) OVER (PARTITION BY name) AS last FROM _slice_events)) s
ORDER BY node, d.name, offered DESC;
