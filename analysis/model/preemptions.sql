/** preemptions: A job's preemption. Several pods of a gang at once are one.
  t_s: When.
  job, victim: Both are the job that was preempted.
  preemptor: The job that it made room for. Not every scheduler names it.
  reason: The scheduler's word for it.
*/
CREATE VIEW preemptions AS
SELECT t_s, job, preemptor, reason, job AS victim FROM evictions WHERE preemption ORDER BY t_s, job;
