-- Measures that never rose above their first value.
SELECT measure, arg_min(value, t_s) AS first, max(value) AS most
FROM (VALUES ('pending'), ('preemptions')) wanted(measure) LEFT JOIN reported USING (measure)
GROUP BY measure
HAVING most IS NULL OR most <= first
