-- Jobs that did not get exactly one admission and one pod, or whose answer was not repeated.
SELECT job,
    (SELECT count(admitted_s) FROM reservations r WHERE r.job = j.job) AS admissions,
    (SELECT count(*) FROM pods p WHERE p.job = j.job) AS pods_made,
    (SELECT count(*) FROM requests WHERE name = j.job AND outcome = 'ok' AND message LIKE '%sent again') AS repeats
FROM jobs j
WHERE (admissions, pods_made, repeats) <> (1, 1, 3)
