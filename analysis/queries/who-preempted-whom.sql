/*
question: Who preempted whom?
*/
SELECT t_s, victim, v.tenant AS victim_tenant, v.priority AS victim_priority, v.gpus, preemptor,
    p.tenant AS preemptor_tenant, p.priority AS preemptor_priority, reason
FROM preemptions JOIN jobs v ON v.job = victim LEFT JOIN jobs p ON p.job = preemptor
ORDER BY t_s, victim;
