/** gpu_readings: What `gpu_samples` has of a GPU's health, without the work of finding its pod.
  t_s, node, gpu_uuid, source, ecc_uncorrected: As there, but `node` is the source's own word.
*/
CREATE VIEW gpu_readings AS SELECT t_s, node, gpu_uuid, source, ecc_uncorrected FROM _stored_gpu_samples
    WHERE _within(t_s);
