# kube-scheduler with PodGroups. Those are a kind of Kubernetes' own, which staging reads for all.
builds_on: [kube]
has_no: [_fractions, queues, reservations, admission_checks, answers, decisions, in_line, admissions, assignments, evictions,
  needless_evictions, borrowings, limits, charges, new_charges, gauges, _job_events, _queued_sets, _queued_ranks,
  _unadmitted, _evictable, _duties,
  _quota_tree, _holds]
traits:
  binder: kube-scheduler
  creator: controller-manager
  enqueuer: null
  assistants: []
  scheduler_name: default-scheduler
  gate_prefix: null
  has_queue: false
  admits: false
  reports_usage: true
  reserves_quota: false
  binds_gangs: true
  leaves_broken_gangs: true
  claims_gpus: false
  spares_victims: true
  reprieves_victims: true
promises:
  gang_all_or_nothing: >-
    GangSchedulingPolicy, in k8s.io/api/scheduling/v1beta1, admits a group only if minCount pods can be scheduled at the
    same time. Under the DisruptionMode `all`, its pods are preempted only together.
  preemption_minimal: >-
    selectVictimsOnDomain, in pkg/scheduler/framework/preemption, places the group without any victim. It then puts each
    victim back, a group as one, and keeps it if the placement still holds.
