/** deaf_to(news, changed_s, t_s): An excuse in words, if a fault kept the binder from hearing of a change of `nodes` or
    `pods` until about that time, or held back a binding that it had decided before. Otherwise NULL.
*/
CREATE MACRO deaf_to(news, changed_s, t_s) AS CASE WHEN EXISTS (
    FROM (
        SELECT resource, fault, from_s, deaf_until_s FROM outages WHERE list_contains(components, trait('binder'))
    ) _outage(_resource, _fault, _from_s, _until_s)
    WHERE coalesce(_resource, news) IN (news, CASE WHEN disturbs(_fault, 'requests') THEN 'pods' END)
        AND changed_s BETWEEN _from_s - skew_s() AND _until_s AND t_s BETWEEN _from_s AND _until_s
) THEN 'a fault kept the scheduler from hearing of the change' END;
