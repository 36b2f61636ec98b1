-- The nodes that would take each ask at the end, since when, and how many of its pods each would hold if it were empty.
CREATE TABLE _candidates AS
WITH asks AS (
    SELECT DISTINCT ON (ask) a.* REPLACE (list_concat(s.tolerations, a.tolerations) AS tolerations), s.gpus,
        [list_concat(term, _requirements(node_labels),
            [{'key': level, 'operator': 'Exists', 'values': []::VARCHAR[]} FOR level IN level_labels])
                FOR term IN node_terms] AS terms
    FROM _asks a JOIN shapes s USING (shape)
),
spots AS (
    SELECT *, map_concat(MAP {'kubernetes.io/hostname': node}, labels) AS places FROM node_settings
),
open AS (
    SELECT ask, n.node, arg_max(n.places[domain_key], n.from_s) AS domain,
        greatest(min(n.from_s), max(coalesce(n.to_s, 'inf')) FILTER (NOT (
            n.ready AND selects_node(terms, n.node, n.labels) AND len(untolerated(n.taints, tolerations)) = 0
            AND (domain_key IS NULL OR coalesce(n.places[domain_key] = coalesce(home.places[domain_key],
                n.places[domain_key]), false))
        ))) AS since_s
    FROM asks a CROSS JOIN spots n LEFT JOIN (FROM spots WHERE to_s IS NULL) home ON home.node = a.anchor
    WHERE NOT planned OR n.node IN (SELECT node FROM nodes WHERE selected)
    GROUP BY ask, n.node
    HAVING count(*) > count(n.to_s) AND since_s < 'inf'
),
offers AS (
    SELECT node, resource, any_value(last) AS offer, max(to_s) FILTER (quantity < last) AS grown_s
    FROM (SELECT *, arg_max(quantity, from_s) OVER (PARTITION BY node, resource) AS last FROM node_offers)
    GROUP BY node, resource
)
SELECT ask, node, domain, resource, quantity, coalesce(offer, 0) AS offer, pods, to_assign,
    node IS NOT DISTINCT FROM kept_node AS kept,
    greatest(open.since_s, grown_s) AS since_s,
    min(floor(coalesce(offer, 0) / quantity + 1e-9)) OVER (PARTITION BY ask, node)::BIGINT AS slots
FROM open JOIN asks USING (ask) JOIN _node_demands USING (shape) LEFT JOIN offers USING (node, resource)
QUALIFY slots > 0;
