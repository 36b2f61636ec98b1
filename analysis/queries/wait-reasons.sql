/*
question: What kept jobs waiting, all told?
*/
SELECT source, reason, regexp_replace(regexp_replace(message, '"[^"]*"', '"…"', 'g'), '[0-9a-f-]{36}|\b[0-9]+\b', 'N',
    'g') AS words,
    count(DISTINCT job) AS jobs, sum(to_s - from_s) AS seconds
FROM wait_reasons
GROUP BY ALL
ORDER BY seconds DESC, words;
