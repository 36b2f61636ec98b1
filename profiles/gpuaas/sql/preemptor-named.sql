-- Preemptions whose record lacks the preemptor or the reason.
SELECT victim, preemptor, reason FROM preemptions
WHERE NOT contains(victim, '/') AND (preemptor IS DISTINCT FROM 'urgent-0' OR reason IS NULL)
