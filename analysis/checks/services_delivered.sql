/*
summary: Every service was created, and each autoscaler read the last step of its demand.
violation: some services were not put to the test
role: premise
*/
CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM _services;

SELECT service, CASE
        WHEN service NOT IN (SELECT service FROM _deployments) THEN 'its Deployment was never seen'
        WHEN target IS NOT NULL AND NOT EXISTS (
            FROM requests WHERE verb = 'demand' AND name = service AND done_s >= s.start_s + steps[-1].at_s
        ) THEN 'the last step of its demand was never read'
    END AS problem
FROM _services s
WHERE problem IS NOT NULL
ORDER BY service;
