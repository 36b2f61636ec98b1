builds_on: [kube]
has_no: [reservations, admission_checks, answers, decisions, assignments, needless_evictions, _queued_sets]
traits:
  binder: volcano-scheduler
  creator: volcano-controller
  enqueuer: volcano-controller
  scheduler_name: volcano
  gate_prefix: null
  has_queue: true
  reserves_quota: false
  binds_gangs: true
  restarts_whole: true
  claims_gpus: false
  reprieves_victims: false
promises:
  preemption_minimal: >-
    reclaimForTask, in pkg/scheduler/actions/reclaim, counts a node's idle resources "to avoid over-reclaiming", and
    stops evicting once the task fits. So does the action preempt. Neither puts an earlier victim back.
  preemption_timely: >-
    The actions preempt and reclaim evict for a job that is enqueued and starving. They pass over one that is Pending.
