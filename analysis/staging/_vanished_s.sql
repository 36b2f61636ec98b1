-- An object that a later LIST does not show was deleted during a gap.
CREATE MACRO _vanished_s(of_group, of_kind, last_seen_s) AS (
    SELECT min(r.to_s) FROM _relists r
    WHERE r.kind = of_kind AND coalesce(r.api_group = of_group, true) AND r.to_s > last_seen_s
);
