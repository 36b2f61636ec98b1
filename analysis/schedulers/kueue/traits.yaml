builds_on: [kube]
has_no: [_job_events, _evictable]
traits:
  binder: kube-scheduler
  creator: controller-manager
  enqueuer: kueue
  scheduler_name: default-scheduler
  gate_prefix: kueue.x-k8s.io/
  has_queue: true
  reserves_quota: true
  binds_gangs: false
  restarts_whole: false
  claims_gpus: false
  reprieves_victims: true
promises:
  preemption_minimal: >-
    site/content/en/docs/concepts/preemption.md says that the targets are minimised: candidates are removed until the
    workload fits, and then put back in reverse order while it still does.
  preemption_timely: >-
    The same page says that a workload which does not fit may preempt if it asks for no more than its nominal quota,
    by the policies withinClusterQueue and reclaimWithinCohort.
  admission_kept: >-
    Evict, in pkg/workload, is how an admitted workload loses its quota, and it sets the condition Evicted first.
  pods_match_admission: >-
    site/content/en/docs/concepts/resource_flavor.md says that an admitted workload's pods get their flavor's node
    labels as a selector, and topology_aware_scheduling.md that they go to the domains assigned to them.
