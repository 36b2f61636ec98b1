/** answers: An admission check turning Ready, Retry or Rejected.
  job, name: The job, and the check.
  t_s, rv: When, and at which version.
  answer: Its new state.
  backoff_s: The wait that a Retry asked for.
*/
CREATE TABLE answers (job VARCHAR, name VARCHAR, t_s DOUBLE, answer VARCHAR, backoff_s BIGINT, rv BIGINT);
