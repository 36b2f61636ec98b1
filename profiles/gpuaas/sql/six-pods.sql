-- The reducible job did not run as many pods as there was quota left.
SELECT count(*) AS pods_run FROM pods WHERE job = 'reducible-0' AND phase = 'Succeeded' HAVING pods_run <> 6
