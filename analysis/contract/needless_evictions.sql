/** needless_evictions: A job that was evicted whole, where its preemptor's quota had room without that.
  job, t_s, preemptor: As in `evictions`.
  for_nodes: Its queue also picks nodes, so it may have been taken for those.
*/
CREATE TABLE needless_evictions (job VARCHAR, t_s DOUBLE, preemptor VARCHAR, for_nodes BOOLEAN);
