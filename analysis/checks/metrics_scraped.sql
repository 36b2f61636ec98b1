/*
summary: The scheduler's metrics were scraped, and at most one scrape in five failed.
violation: metrics could not be scraped
role: threshold
*/
CREATE TABLE summary AS
SELECT count(*) AS examined, CASE WHEN NOT EXISTS (FROM metrics)
        THEN 'no metrics were scraped; that takes `metrics`, and with --context `metrics.urls`'
        -- In the lab every endpoint is scraped, so what is missing there is the scheduler's doing.
        WHEN is_shared() THEN (
            SELECT 'no URL gave ' || min(name) FROM gauges ANTI JOIN metrics USING (name)
                WHERE measure <> 'preemptions'
        )
    END AS doubt
FROM requests
WHERE verb = 'scrape';

SELECT name AS source, count_if(outcome <> 'ok')::BIGINT AS failed, max(message) AS problem
FROM requests
WHERE verb = 'scrape'
GROUP BY name
HAVING failed > count(*) / 5
ORDER BY name;
