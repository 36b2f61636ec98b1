/** phase_s(a, b): How much of a stretch lies in that phase.
*/
CREATE MACRO phase_s(a, b) AS
    (SELECT coalesce(sum(greatest(0, least(b, ph.to_s) - greatest(a, ph.from_s))), 0) FROM selected_phases ph);
