/*
question: Which of our requests were slowest, and what was the answer?
parameters: {top: 20}
*/
SELECT verb, kind, name, attempt, sent_s, done_s - sent_s AS seconds, status, outcome, message
FROM requests
ORDER BY seconds DESC, sent_s
LIMIT getvariable('top');
