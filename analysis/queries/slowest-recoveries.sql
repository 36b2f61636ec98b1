/*
question: Which displaced jobs took longest to run again, and in which step?
parameters: {top: 20}
*/
SELECT fault, job, recovery_s, recovered_s IS NULL AS unended, detection_s, eviction_s, rescheduling_s
FROM recoveries
ORDER BY recovery_s DESC, job
LIMIT getvariable('top');
