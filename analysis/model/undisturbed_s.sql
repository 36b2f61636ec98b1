/** undisturbed_s(of_job, controllers, a, b): The longest part of a stretch in which no fault reached that job's pods or
    hindered one of a list of controllers.
*/
CREATE MACRO undisturbed_s(of_job, controllers, a, b) AS list_max([0.0] || [
    least(b, ends.ends_s) - greatest(a, ends.begins_s)
    FOR ends IN (
        SELECT list({begins_s: begins_s, ends_s: ends_s})
        FROM (
            SELECT max(d.to_s) OVER (ORDER BY d.from_s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS begins_s,
                d.from_s AS ends_s
            FROM (FROM disturbances UNION ALL BY NAME SELECT 'inf'::DOUBLE AS from_s) d
            WHERE d.job = of_job OR list_has_any(d.components, controllers) OR d.fault IS NULL
        )
    )
]);
