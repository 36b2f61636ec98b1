-- Each victim is put back by itself, beside the most that each queue held around that time less the other victims.
WITH roots AS (SELECT queue, arg_max(root, from_s) AS root FROM _kueue_tree GROUP BY queue),
-- Kueue keeps no room for a preemptor. Once another job of the cohort has taken some, its next victims are a new round.
victims AS (
    SELECT e.*, coalesce(r.reserved_s, '-inf') AS round_s
    FROM (FROM _kueue_evictions LEFT JOIN roots USING (queue)) e
    ASOF LEFT JOIN (FROM _kueue_reservations JOIN roots USING (queue)) r ON r.root = e.root AND r.reserved_s < e.t_s
    WHERE preemptor IS NOT NULL
),
-- What the preemptor then reserved. One that may be admitted in part could have preempted for more.
wanted AS (
    SELECT row_number() OVER (ORDER BY v.uid, v.nth, h.flavor, h.resource) AS id, v.uid, v.nth, v.job, v.t_s,
        v.preemptor, v.round_s, h.queue, h.flavor, h.resource, h.quantity
    FROM victims v
    ASOF JOIN _kueue_reservations r ON r.job = v.preemptor AND r.reserved_s >= v.t_s
    JOIN _kueue_holdings h ON h.uid = r.uid AND h.from_rv = r.reserved_rv
    JOIN _kueue_last l ON l.uid = r.uid
    WHERE list_sum([s.minCount FOR s IN l.asked]) IS NULL AND r.flavor IN (
        SELECT flavor FROM _kueue_holdings own WHERE own.uid = v.uid AND own.nth = v.nth
    )
),
slotted AS (
    SELECT *, unnest(range(floor((from_s - skew_s()) / 10)::BIGINT,
        floor((least(to_s, end_s()) + 2 * skew_s()) / 10)::BIGINT + 1)) AS slot
    FROM _kueue_usage SEMI JOIN wanted USING (flavor, resource)
),
held AS (
    SELECT id, queue, sum(quantity) AS used
    FROM (
        SELECT id, u.queue, max(used) AS quantity
        FROM wanted w JOIN slotted u ON u.flavor = w.flavor AND u.resource = w.resource
            AND slot = floor(w.t_s / 10)::BIGINT
        WHERE u.from_s <= w.t_s + skew_s() AND u.to_s >= w.t_s - 2 * skew_s()
        GROUP BY id, u.queue
        UNION ALL
        SELECT id, o.queue, -min(h.quantity)
        FROM wanted w JOIN victims o ON o.preemptor = w.preemptor AND o.uid <> w.uid AND abs(o.t_s - w.t_s) <= skew_s()
            AND o.round_s = w.round_s
        JOIN _kueue_holdings h ON h.uid = o.uid AND h.nth = o.nth AND h.flavor = w.flavor AND h.resource = w.resource
        WHERE h.from_s <= w.t_s - skew_s()
        GROUP BY id, o.queue, o.uid
        UNION ALL
        SELECT id, queue, quantity FROM wanted
    )
    GROUP BY id, queue
)
SELECT job, t_s, preemptor, bool_or(flavor IN (SELECT flavor FROM _kueue_flavors WHERE topology IS NOT NULL))
    AS for_nodes
FROM wanted w JOIN held USING (id, queue) JOIN _kueue_tree t USING (queue, flavor, resource)
WHERE t.from_s <= t_s + skew_s() AND t.to_s > t_s - skew_s()
GROUP BY job, t_s, preemptor
-- While others of its cohort borrow, Kueue first tries to make room without borrowing itself.
HAVING NOT bool_or(id IN (SELECT id FROM _kueue_overdrafts('wanted', 'held', 0))
    OR t.from_s > greatest(start_s(), t_s - skew_s())
    OR (exceeds(used, nominal) AND EXISTS (
        FROM _kueue_borrowings b JOIN _kueue_tree o ON o.queue = b.queue
        WHERE b.queue <> w.queue AND (o.root, o.from_s) = (t.root, t.from_s)
            AND b.from_s <= w.t_s + skew_s() AND b.to_s >= w.t_s - 2 * skew_s()
    )));
