# It has no kinds of its own, so kube's SQL tells all.
builds_on: [kube]
has_no: [_fractions, workloads, queues, reservations, admission_checks, answers, decisions, in_line, admissions, assignments,
  evictions, needless_evictions, borrowings, limits, charges, new_charges, gauges, _job_events, _queued_sets,
  _queued_ranks, _unadmitted, _could_start, _evictable, _duties,
  _quota_tree, _holds]
traits:
  binder: kube-scheduler
  creator: controller-manager
  enqueuer: null
  assistants: []
  scheduler_name: binpack
  gate_prefix: null
  has_queue: false
  admits: false
  reports_usage: true
  reserves_quota: false
  binds_gangs: false
  leaves_broken_gangs: false
  claims_gpus: false
  spares_victims: true
  reprieves_victims: true
promises: {}
