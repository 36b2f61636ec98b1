/** gpu_readings: What `gpu_samples` has of a GPU's health, without the work of finding its pod.
  t_s, node, gpu_uuid, parent_uuid, source: As there, but `node` is the source's own word.
  utilization, ecc_uncorrected, remapped_rows, remap_failed, last_xid: As there.
*/
CREATE VIEW gpu_readings AS
SELECT t_s, node, gpu_uuid, parent_uuid, source, utilization, ecc_uncorrected, remapped_rows, remap_failed, last_xid
FROM _stored_gpu_samples
WHERE _within(t_s);
