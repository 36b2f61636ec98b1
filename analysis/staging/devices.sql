/** devices: A GPU of a DRA ResourceSlice.
  node, device: Where it is, and its name there.
  gpu_uuid, model: What it is.
  numa, nvlink: Its domains.
  offered: Its slice still had it at the end.
*/
CREATE TABLE devices AS
SELECT DISTINCT ON (node, d.name) node, d.name AS device, d.attributes.uuid.string AS gpu_uuid,
    d.attributes.productName.string AS model, d.attributes['stormgpu.io/numaNode'].int AS numa,
    d.attributes['stormgpu.io/nvlinkDomain'].int AS nvlink, offered
FROM (SELECT node, unnest(devices) AS d, offered
    FROM (SELECT *, rv = max(rv) OVER (PARTITION BY name) AS offered FROM _slice_events))
ORDER BY node, d.name, offered DESC;
