CREATE VIEW _kai_pods AS
SELECT p.* REPLACE (g.rank AS rank), queue, protected, always_protected
FROM _pods p JOIN _kai_groups g ON g.namespace = p.namespace AND g.workload = p.pod_group;
