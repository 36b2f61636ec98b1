/** gaps: A stretch that the capture missed.
  kind: Of which objects, `GpuSample` or `Probe`.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
  reason: Why.
  lossless: The list that ended it brought all that was missed. That holds for Events, which are kept for an hour.
*/
-- Events have no watch cache and so no bookmarks: on a quiet cluster their watch expires every few minutes.
CREATE TABLE gaps AS
SELECT kind, from_s, to_s, reason, kind = 'Event' AND relisted AND to_s - from_s < 3600 AS lossless
FROM _capture_gaps
WHERE from_s <= end_s()
UNION ALL
-- A capture that was not closed vouches for each kind only up to the last event of that kind.
-- Damage could be anywhere.
SELECT kind, coalesce(max(t_s) FILTER (getvariable('damage') IS NULL), 0), NULL,
    coalesce(getvariable('damage'), getvariable('unclosed')), false
FROM (SELECT unnest(getvariable('watched')) AS kind)
LEFT JOIN (SELECT kind, t_s FROM _capture_events WHERE getvariable('unclosed') IS NOT NULL) USING (kind)
WHERE getvariable('unclosed') IS NOT NULL
GROUP BY kind;
