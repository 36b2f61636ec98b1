/** outages: A stretch in which a fault kept part of the control plane from its work. A standby's fault is none,
    and nor is a `latency` so short that twenty of them fit into `watch_skew`.
  fault, kind, resource, delay_s, lasting: As in `fault_targets`.
  components: A list of the controllers that it hindered. For the API server, etcd or an unaimed fault, all.
  from_s, over_s: When it was injected, and seen to be well again.
  to_s: By when a leader could have been elected after that.
  deaf_until_s: Until when they may act on old news. NULL for one that was killed, which starts with a fresh list,
    unless it carries out what another decided.
*/
CREATE TABLE outages AS
WITH renewals AS (
    SELECT component, replica, received_s FROM writes
    WHERE resource = 'leases' AND status < 300 AND is_leader_lease(name)
),
aimed AS (
    SELECT id, kind, component, resource, delay_s, lasting, injected_s, over_s
    FROM fault_targets h
    WHERE component <> 'operator' AND (disturbs(id, 'speed') AND 20 * delay_s < skew_s()) IS NOT TRUE AND (
        SELECT arg_max(replica, received_s) FILTER (received_s <= injected_s) <> h.target
            AND NOT bool_or(replica = h.target AND received_s > injected_s)
        FROM renewals r
        WHERE r.component = h.component AND received_s <= over_s + timer('leader_renew_deadline')
    ) IS NOT TRUE
    UNION
    SELECT id, kind, NULL, NULL, NULL, for_s IS NULL, injected_s, least(restored_s, end_s())
    FROM faults
    WHERE disturbs(id, 'anything') AND injected_s IS NOT NULL AND len(targets) = 0
)
SELECT id AS fault, kind, resource, delay_s, lasting,
    CASE WHEN list_contains(trait('assistants')::VARCHAR[], component) THEN [component, trait('binder')]
        WHEN component NOT IN ('apiserver', 'etcd') THEN [component]
        ELSE list_distinct([trait('decider'), trait('binder'), trait('creator'), 'controller-manager'])
    END AS components, injected_s AS from_s, over_s, over_s + timer('leader_lease') AS to_s,
    CASE WHEN NOT disturbs(id, 'process') OR component IN ('apiserver', 'etcd')
            OR list_contains(trait('assistants')::VARCHAR[], component)
        THEN over_s + timer('leader_renew_deadline') + skew_s()
    END AS deaf_until_s
FROM aimed;
