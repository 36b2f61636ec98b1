/** decisions: A reservation, answer, admission or eviction by a queue or its admission checks.
  t_s, job: When, and about whom.
  decision, reason: What, and why.
  actor: The field manager that wrote it.
  flavor, nominal, quota: The flavor, and the queue's limits at the time.
*/
CREATE TABLE decisions (
    t_s DOUBLE, job VARCHAR, decision VARCHAR, actor VARCHAR, reason VARCHAR, flavor VARCHAR, nominal BIGINT,
        quota BIGINT
);
