-- Each queue with itself and with all that it is under, and for how long. NULL is from the start, or to the end.
CREATE TABLE _kai_lineage AS
WITH RECURSIVE moves AS (
    SELECT account, parent, from_s, from_rv FROM _kai_queues
    WHERE resource = gpu()
    QUALIFY coalesce(parent, '') IS DISTINCT FROM lag(coalesce(parent, '')) OVER (PARTITION BY account ORDER BY from_rv)
),
links AS (
    SELECT account, parent, CASE WHEN row_number() OVER w > 1 THEN from_s END AS joined_s,
        CASE WHEN row_number() OVER w > 1 THEN from_rv END AS joined_rv, lead(from_s) OVER w AS left_s,
        lead(from_rv) OVER w AS left_rv
    FROM moves
    WINDOW w AS (PARTITION BY account ORDER BY from_rv)
),
tree AS (
    SELECT account AS queue, account, NULL::DOUBLE AS joined_s, NULL::BIGINT AS joined_rv, NULL::DOUBLE AS left_s,
        NULL::BIGINT AS left_rv
    FROM links
    UNION
    SELECT queue, parent, greatest(t.joined_s, l.joined_s), greatest(t.joined_rv, l.joined_rv),
        least(t.left_s, l.left_s), least(t.left_rv, l.left_rv)
    FROM tree t JOIN links l USING (account)
    WHERE parent IS NOT NULL AND (greatest(t.joined_rv, l.joined_rv) >= least(t.left_rv, l.left_rv)) IS NOT TRUE
)
FROM tree;
