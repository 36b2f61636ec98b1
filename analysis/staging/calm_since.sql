/** calm_since(t_s): Whether what has stood undone since then can be held against the control plane: no outage ended
    later, and a leader has had time to be elected. One that lasts for ever is to be coped with at once.
*/
CREATE MACRO calm_since(t_s) AS NOT EXISTS (
    FROM (SELECT CASE WHEN lasting THEN from_s ELSE over_s END AS calm_s FROM outages) o
    WHERE o.calm_s > t_s OR o.calm_s + timer('leader_lease') + timer('leader_retry') + skew_s() > end_s()
);
