-- The reducible job did not start with as many pods as there was quota left.
WITH own AS (FROM pods WHERE job = 'reducible-0')
SELECT count(*) AS pods_at_first
FROM own
WHERE started_s IS NOT NULL AND bound_rv < (SELECT min(ended_rv) FROM own WHERE phase = 'Succeeded')
HAVING pods_at_first <> 6
