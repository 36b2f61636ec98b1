-- What each queue, and each `parent` above queues, may hold of a resource with all that is under it. A queue has an
-- `account`. The first `kept` of what a member holds does not count against its parent, and `nominal` is its own.
-- A job needs one flavor of each `resource_group` whose `node_labels` and `taints` suit it. One that `picks_nodes` is
-- given only if nodes have room too. `to_s` is infinite if it lasted to the end.
CREATE TABLE _quota_tree (
    quota VARCHAR, account VARCHAR, parent VARCHAR, depth BIGINT, resource VARCHAR, flavor VARCHAR,
    resource_group BIGINT, from_s DOUBLE, to_s DOUBLE, maximum DOUBLE, kept DOUBLE, nominal DOUBLE,
    node_labels MAP(VARCHAR, VARCHAR), taints STRUCT(key VARCHAR, value VARCHAR, effect VARCHAR)[],
    tolerations STRUCT(key VARCHAR, operator VARCHAR, value VARCHAR, effect VARCHAR)[], picks_nodes BOOLEAN
);
