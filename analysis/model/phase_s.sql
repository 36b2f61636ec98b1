/** phase_s(a, b): How much of a stretch lies in that phase.
*/
CREATE MACRO phase_s(a, b) AS (
    SELECT coalesce(sum(greatest(0, least(b, _to_s) - greatest(a, _from_s))), 0)
    FROM (SELECT from_s AS _from_s, to_s AS _to_s FROM selected_phases)
);
