-- More GPUs were taken from victims than the urgent job needs.
SELECT sum(gpus) FILTER (preemptions > 0) AS taken, sum(gpus) FILTER (load = 'urgent') AS needed
FROM jobs
HAVING taken > needed
