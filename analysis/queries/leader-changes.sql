/*
question: When did leadership change hands, and after which fault?
*/
SELECT lease, from_s AS t_s, previous, holder, f.id AS last_fault, from_s - injected_s AS after_s
FROM (SELECT *, lag(holder) OVER (PARTITION BY namespace, lease ORDER BY from_s) AS previous FROM leadership) l
ASOF LEFT JOIN (FROM faults WHERE injected_s IS NOT NULL) f ON f.injected_s <= l.from_s
WHERE previous IS NOT NULL
ORDER BY t_s;
