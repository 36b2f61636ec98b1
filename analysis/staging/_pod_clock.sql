-- The newest version that had been heard of by each time.
CREATE VIEW _pod_clock AS SELECT t_s, max(rv) AS rv FROM _pod_events WHERE NOT listed GROUP BY t_s;
