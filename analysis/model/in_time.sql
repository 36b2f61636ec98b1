/** in_time(a, b): Whether a stretch touches the time that `phase`, `from` and `to` select.
*/
CREATE MACRO in_time(a, b) AS EXISTS (
    FROM (
        SELECT greatest(from_s, check_option('from')::DOUBLE) AS _from_s,
            least(to_s, check_option('to')::DOUBLE) AS _to_s
        FROM selected_phases
    )
    WHERE greatest(a, _from_s) < least(b, _to_s)
);
