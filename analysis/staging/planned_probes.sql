/** planned_probes: A probe of the profile.
  name, start_s, for_s: Which, when it is to begin, and how long to last.
*/
CREATE TABLE planned_probes AS
SELECT unnest(p)
FROM unnest(from_json(_manifest('profile.probes'),
    '[{"name": "VARCHAR", "start_s": "DOUBLE", "for_s": "DOUBLE"}]')) t(p);
