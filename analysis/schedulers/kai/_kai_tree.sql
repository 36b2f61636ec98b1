-- Each queue with itself and with all that it is under, as they last stood.
CREATE TABLE _kai_tree AS
WITH RECURSIVE parents AS (SELECT account, arg_max_null(parent, from_rv) AS parent FROM _kai_queues GROUP BY account),
tree AS (
    SELECT account AS queue, account FROM parents
    UNION
    SELECT queue, parent FROM tree JOIN parents USING (account) WHERE parent IS NOT NULL
)
FROM tree;
