/*
summary: Every service and probe began and had its time, and each autoscaler read the last step of its demand.
violation: some services or probes were not put to the test
role: premise
*/
CREATE TABLE subjects AS
SELECT service, for_s, start_s, CASE
        WHEN service NOT IN (SELECT service FROM deployments) THEN 'its Deployment was never seen'
        WHEN target IS NOT NULL AND NOT EXISTS (
            FROM requests WHERE verb = 'demand' AND name = service AND done_s >= s.start_s + steps[-1].at_s
        ) THEN 'the last step of its demand was never read'
    END AS problem
FROM services s
UNION ALL
SELECT name, for_s, start_s, CASE WHEN name NOT IN (SELECT probe FROM probes) THEN 'it sent no request' END
    FROM planned_probes;

CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM subjects;

SELECT service AS name, coalesce(problem, 'the run ended before its `for` did; raise `timeout`') AS problem
FROM subjects s
WHERE s.problem IS NOT NULL OR (ended() = 'timeout' AND start_s + for_s > end_s() + skew_s())
ORDER BY name;
