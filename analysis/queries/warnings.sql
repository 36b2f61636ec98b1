/*
question: What did the cluster complain of?
*/
SELECT object ->> 'reason' AS reason, object ->> '$.involvedObject.kind' AS about, count(DISTINCT uid) AS events,
    min(t_s) AS first_s, max(t_s) AS last_s, arg_max(object ->> 'message', t_s) AS last_message
FROM events
WHERE kind = 'Event' AND (object ->> 'type') = 'Warning'
GROUP BY ALL
ORDER BY events DESC, reason;
