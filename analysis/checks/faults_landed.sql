/*
summary: Every planned fault was injected, and its effect and its healing were observed.
violation: a fault did not land, or was not seen to heal
role: premise
*/
CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM faults;

SELECT id AS fault, target, injected_s,
    CASE WHEN confirmed_s IS NOT NULL THEN 'it was healed, but its targets were not seen to be well again'
        WHEN injected_s IS NULL THEN coalesce(evidence, 'it was never injected')
        ELSE 'no effect was observed'
    END AS problem
FROM faults
WHERE NOT landed
ORDER BY due_s, id;
