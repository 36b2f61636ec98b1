/** in_phase(t_s): Whether a time is in the phase that the check selects.
*/
CREATE MACRO in_phase(t_s) AS
    check_option('phase') IS NULL OR EXISTS (FROM selected_phases ph WHERE ph.from_s <= t_s AND t_s < ph.to_s);
