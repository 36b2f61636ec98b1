/** gpu_processes: A process on a GPU at an instant.
  t_s, node, gpu_uuid, source: The sample.
  pid, memory_bytes: Its id on the host, and its GPU memory.
  pod_uid, namespace, pod, job: Whose it is.
*/
CREATE VIEW gpu_processes AS
SELECT t_s, s.node, gpu_uuid, source, process.pid, process.memory_bytes, process.pod_uid, p.namespace, p.pod, p.job
FROM (SELECT *, unnest(processes) AS process FROM _stored_gpu_samples WHERE _within(t_s)) s
LEFT JOIN pods p ON p.uid = process.pod_uid;
