/** assignments: A node that a job's queue had picked for it, during one version of its workload.
  job, node: Which.
  from_s, to_s, from_rv, until_rv: The stretch. NULL if it lasted to the end.
  gpus: What the queue certainly counted against the node.
*/
CREATE TABLE assignments (job VARCHAR, node VARCHAR, from_s DOUBLE, to_s DOUBLE, from_rv BIGINT, until_rv BIGINT,
    gpus BIGINT);
