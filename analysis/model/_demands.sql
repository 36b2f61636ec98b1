-- Each step of a service's demand that came before the end.
CREATE VIEW _demands AS
SELECT service, start_s + step.at_s AS from_s,
    lead(from_s, 1, end_s()) OVER (PARTITION BY service ORDER BY step.at_s) AS to_s, step.demand AS demand, fewest,
        most,
    CASE step.at_s WHEN 0 THEN initial END AS initial, target,
    least(most, greatest(fewest, ceil(step.demand / target - 1e-9)))::BIGINT AS needed
FROM (SELECT *, unnest(steps) AS step FROM services)
WHERE start_s + step.at_s < end_s();
