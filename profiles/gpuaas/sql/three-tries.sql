-- The retried job did not have exactly three admissions, each of them revoked.
SELECT count(admitted_s) AS admissions, count(evicted_s) AS evictions
FROM reservations
WHERE job = 'retried-0'
HAVING (admissions, evictions) <> (3, 3)
