/*
summary: The scheduler takes few enough crds, webhooks, controllers, tenant-objects or job-fields, by `item`.
violation: the scheduler takes too much to adopt
role: threshold
limits: [max]
options: {item: item}
*/
CREATE VIEW counts AS FROM installed WHERE selects('item', item);

CREATE TABLE summary AS SELECT count(*) AS examined, sum(number) AS measured FROM counts;

FROM counts WHERE (SELECT measured FROM summary) > check_limit() ORDER BY item;
