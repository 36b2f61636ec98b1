# kube-scheduler, with the Job controller and ResourceQuota. Every other scheduler builds on it.
builds_on: []
has_no: [workloads, queues, reservations, admission_checks, answers, decisions, in_line, admissions, assignments,
  needless_evictions, borrowings, _queued_sets, _queued_ranks, _unadmitted, _could_start]
traits:
  binder: kube-scheduler
  creator: controller-manager
  enqueuer: null
  scheduler_name: default-scheduler
  gate_prefix: null
  has_queue: false
  reserves_quota: false
  binds_gangs: false
  restarts_whole: false
  claims_gpus: false
  reprieves_victims: true
promises:
  preemption_minimal: >-
    selectVictimsOnNode, in pkg/scheduler/framework/plugins/defaultpreemption, finds the minimum set of pods on a node
    to preempt. It adds each candidate back, and keeps it if the preemptor still fits.
  preemption_timely: >-
    https://kubernetes.io/docs/concepts/scheduling-eviction/pod-priority-preemption/ says that preemption is tried for
    any pod that fits no node, unless its preemptionPolicy is Never.
  node_taints_respected: >-
    https://kubernetes.io/docs/concepts/scheduling-eviction/taint-and-toleration/ says that no new pod is scheduled
    on a node with a NoSchedule or NoExecute taint that it does not tolerate. A cordon and NotReady are such taints.
  no_rerun: >-
    https://kubernetes.io/docs/concepts/workloads/controllers/job/ says that a Job needs one successful pod for each
    index. It allows two pods to start for one index in rare cases, but not one to be made after a success was counted.
  no_ready_on_dead_node: >-
    MarkPodsNotReady, in pkg/controller/util/node, sets Ready to False on every pod of a node that stops being Ready.
