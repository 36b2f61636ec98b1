/** phases: A stretch of the run, with regard to faults.
  phase: `before` the first, `during` any, or `after` one.
  from_s, to_s: The stretch.
*/
CREATE TABLE phases AS
WITH spans AS (SELECT DISTINCT injected_s, over_s FROM fault_targets),
cuts AS (
    SELECT t AS from_s, lead(t) OVER (ORDER BY t) AS to_s
    FROM (SELECT unnest([start_s(), end_s()]) AS t UNION SELECT unnest([injected_s, over_s]) FROM spans)
)
SELECT CASE
        WHEN EXISTS (FROM spans WHERE injected_s <= from_s AND from_s < over_s) THEN 'during'
        WHEN EXISTS (FROM spans WHERE injected_s <= from_s) THEN 'after'
        ELSE 'before'
    END AS phase, from_s, to_s
FROM cuts
WHERE to_s IS NOT NULL
ORDER BY from_s;
