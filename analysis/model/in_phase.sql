/** in_phase(t_s): Whether a time is in the phase that the check selects.
*/
CREATE MACRO in_phase(t_s) AS check_option('phase') IS NULL OR EXISTS (
    FROM (SELECT from_s AS _from_s, to_s AS _to_s FROM selected_phases) WHERE _from_s <= t_s AND t_s < _to_s
);
