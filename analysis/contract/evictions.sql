/** evictions: A job that was told to give up what it held, or one pod of it.
  job, t_s, pod_uid: Which, and when. `pod_uid` is NULL if all of the job was evicted.
  preemption: It begins a preemption. Further pods of a gang that are taken with it do not.
  preemptor, preemptor_uid: The job, and the pod, that it made room for, where the scheduler says.
  reason: The scheduler's word for it.
  grounds: The right that this claims: `priority`, `priority in queue`, `borrowing`, or `priority over borrowing`.
    It is `move` where the scheduler means to place it elsewhere, which needs no right.
  protected: Its scheduler promises never to preempt it.
  released_s: When its quota was free.
  withdrawn: Its mark was gone at the end, though the job had not been granted anything since.
*/
CREATE TABLE evictions (
    job VARCHAR, t_s DOUBLE, pod_uid VARCHAR, preemption BOOLEAN, preemptor VARCHAR, preemptor_uid VARCHAR,
    reason VARCHAR, grounds VARCHAR, released_s DOUBLE, withdrawn BOOLEAN, protected BOOLEAN
);
