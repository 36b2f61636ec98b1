SELECT * EXCLUDE (uid, sets, reclaimable, preempted, active, unmarked) FROM _kueue_reservations ORDER BY reserved_rv;
