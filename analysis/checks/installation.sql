/*
summary: The scheduler takes few enough crds, webhooks, controllers, tenant-objects or job-fields, by `item`.
violation: the scheduler takes too much to adopt
role: threshold
limits: [max]
options: {item: item}
*/
CREATE TABLE counts AS
SELECT key AS item, value::BIGINT AS number FROM json_each(getvariable('manifest'), '$.installation')
WHERE _selects('item', key);

CREATE TABLE summary AS SELECT count(*) AS examined, sum(number) AS measured FROM counts;

FROM counts WHERE (SELECT measured FROM summary) > _limit() ORDER BY item;
