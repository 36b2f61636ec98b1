/** in_time(a, b): Whether a stretch touches the time that `phase`, `from` and `to` select.
*/
CREATE MACRO in_time(a, b) AS b > coalesce(check_option('from')::DOUBLE, 0)
    AND a < coalesce(check_option('to')::DOUBLE, 'inf')
    AND phase_s(greatest(a, check_option('from')::DOUBLE), least(b, check_option('to')::DOUBLE)) > 0;
