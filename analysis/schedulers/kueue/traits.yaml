builds_on: [kube]
has_no: [_fractions, _job_events, _evictable, _duties]
traits:
  binder: kube-scheduler
  creator: controller-manager
  enqueuer: kueue
  assistants: []
  scheduler_name: default-scheduler
  gate_prefix: kueue.x-k8s.io/
  has_queue: true
  admits: true
  reports_usage: true
  reserves_quota: true
  binds_gangs: false
  leaves_broken_gangs: false
  claims_gpus: false
  spares_victims: true
  reprieves_victims: true
promises:
  preemption_minimal: >-
    classicalPreemptions, in pkg/scheduler/preemption, removes candidates until the workload fits. fillBackWorkloads
    then puts them back in reverse order while it still does.
  preemption_timely: >-
    ClusterQueuePreemption, in apis/kueue/v1beta2, says whom a workload that does not fit may preempt, in the fields
    withinClusterQueue and reclaimWithinCohort.
  admission_kept: >-
    Evict, in pkg/workload, is how an admitted workload loses its quota, and it sets the condition Evicted first.
  pods_match_admission: >-
    FromAssignment, in pkg/podset, gives an admitted workload's pods their flavor's node labels as a selector, and
    gates those with a topology assignment until they are given their domain.
