/*
summary: Every planned fault was injected, and its effect and its healing were observed.
violation: a fault did not land, or was not seen to heal
role: premise
*/
CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM faults;

SELECT id AS fault, target, injected_s,
    CASE WHEN confirmed_s IS NOT NULL THEN 'it was healed, but its targets were not seen to be well again'
        ELSE coalesce(evidence, CASE WHEN injected_s IS NULL THEN 'it was never injected' ELSE 'no effect was observed' END)
    END AS problem
FROM faults
WHERE confirmed_s IS NULL OR (healed_s < end_s() AND restored_s IS NULL)
ORDER BY due_s, id;
