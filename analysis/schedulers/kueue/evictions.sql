SELECT * EXCLUDE (uid, nth, queue), CASE reason
        WHEN 'InClusterQueue' THEN 'priority in queue'
        WHEN 'InCohortReclaimWhileBorrowing' THEN 'priority over borrowing'
        WHEN 'InCohortReclamation' THEN 'borrowing'
        WHEN 'InCohortFairSharing' THEN 'borrowing'
    END AS grounds
FROM _kueue_evictions;
