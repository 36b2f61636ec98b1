"""The invariant that catches each bug of profiles/bugs/."""

CAUGHT_BY = {
    "deleted-cohort": "quota_respected",
    "orphaned-workload": "no_leaks",
    "failed-index": "no_leaks",
    "stale-follower": "no_stuck_jobs",
    "late-admission": "quota_respected",
    "shared-node": "topology_respected",
    "unmanaged-pod": "no_stuck_jobs",
    "terminating-queue": "no_leaks",
    "enlarged-gang": "gang_all_or_nothing",
    "relisted-podgroup": "no_stuck_jobs",
    "lost-binding": "gpu_overcommit",
    "admission-cleared": "admission_kept",
    "flavor-without-victims": "no_stuck_jobs",
    "index-runs-twice": "no_rerun",
    "moved-assignment": "pods_match_admission",
    "never-preempts": "preemption_timely",
    "over-reclaim": "preemption_minimal",
    "preemption-thrash": "no_preemption_loop",
    "rack-prefix": "topology_respected",
    "ready-on-dead-node": "no_ready_on_dead_node",
    "recreated-flavor": "topology_respected",
    "share-deadlock": "no_stuck_jobs",
    "shared-replacement": "topology_respected",
    "untainted-flavor": "no_stuck_jobs",
    "refused-binding": "no_stuck_jobs",
    "abandoned-reclaim": "preemption_timely",
}
# Upstream may intend these, so they are inconclusive.
UNSETTLED = {"never-preempts", "share-deadlock"}
# These still fail on the newest release, and the rest pass there.
REMAINING = {
    "enlarged-gang",
    "late-admission",
    "lost-binding",
    "preemption-thrash",
    "ready-on-dead-node",
    "refused-binding",
    "relisted-podgroup",
}
