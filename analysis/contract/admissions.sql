/** admissions: A stretch in which a job was allowed to have pods.
  job: Which.
  from_s, to_s, from_rv, to_rv: The stretch, in time and in its workload's versions. NULL if it lasted to the end.
  problem: Why its workload's own status did not warrant it, if that is so.
  node_labels: A map of the labels that its pods' nodes are to have.
*/
CREATE TABLE admissions (
    job VARCHAR, from_s DOUBLE, to_s DOUBLE, from_rv BIGINT, to_rv BIGINT, problem VARCHAR,
        node_labels MAP(VARCHAR, VARCHAR)
);
