/** deaf_to(news, changed_s, t_s): An excuse in words, if a fault kept the binder from hearing of a change of `nodes` or
    `pods` until about that time, or held back a binding that it had decided before. Otherwise NULL.
*/
CREATE MACRO deaf_to(news, changed_s, t_s) AS CASE WHEN EXISTS (
    FROM outages o
    WHERE list_contains(o.components, trait('binder'))
        AND coalesce(o.resource, news) IN (news, CASE WHEN o.kind = 'request-hold' THEN 'pods' END)
        AND changed_s BETWEEN o.from_s - skew_s() AND o.deaf_until_s AND t_s BETWEEN o.from_s AND o.deaf_until_s
) THEN 'a fault kept the scheduler from hearing of the change' END;
