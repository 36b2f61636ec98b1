/** undisturbed_s(of_job, controllers, a, b): The longest part of a stretch in which no fault reached that job's pods or
    hindered one of a list of controllers.
*/
CREATE MACRO undisturbed_s(of_job, controllers, a, b) AS list_max([0.0] || [
    least(b, ends.ends_s) - greatest(a, ends.begins_s)
    FOR ends IN (
        SELECT list({begins_s: begins_s, ends_s: ends_s})
        FROM (
            SELECT max(_to_s) OVER (ORDER BY _from_s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS begins_s,
                _from_s AS ends_s
            FROM (
                SELECT from_s, to_s, job, components, false FROM disturbances
                UNION ALL
                SELECT 'inf'::DOUBLE, NULL, NULL, NULL, true
            ) _disturbance(_from_s, _to_s, _job, _components, _last)
            WHERE _job = of_job OR list_has_any(_components, controllers) OR _last
        )
    )
]);
