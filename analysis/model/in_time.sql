/** in_time(a, b): Whether a stretch touches the time that `phase`, `from` and `to` select.
*/
CREATE MACRO in_time(a, b) AS EXISTS (
    -- Under their own names, a phase's columns would be taken for a caller's `from_s` and `to_s`.
    FROM (
        SELECT greatest(from_s, check_option('from')::DOUBLE) AS opens_s,
            least(to_s, check_option('to')::DOUBLE) AS closes_s
        FROM selected_phases
    )
    WHERE greatest(a, opens_s) < least(b, closes_s)
);
