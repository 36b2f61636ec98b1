/*
summary: The scheduler's metrics were scraped, and at most one scrape in five failed.
violation: metrics could not be scraped
role: threshold
*/
CREATE TABLE summary AS
SELECT count(*) AS examined, CASE WHEN NOT EXISTS (FROM metrics)
        THEN 'no metrics were scraped; that takes `metrics`, and with --context `metrics.urls`'
    END AS doubt
FROM requests
WHERE verb = 'scrape';

SELECT name AS source, count_if(outcome <> 'ok')::BIGINT AS failed, max(message) AS problem
FROM requests
WHERE verb = 'scrape'
GROUP BY name
HAVING failed > count(*) / 5
ORDER BY name;
