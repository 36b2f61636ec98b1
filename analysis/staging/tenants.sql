/** tenants: A tenant of the profile, with what the profile means it to get.
  tenant, namespace: Its name, and where it submits.
  account: Where the run set the scheduler up to book its jobs.
  quota, borrow, weight: As in the profile. `limits` and `queues` have what was in force.
*/
CREATE TABLE tenants AS
SELECT key AS tenant, value ->> '$' AS namespace,
    coalesce(_manifest('accounts') ->> ('$."' || key || '"'), namespace) AS account,
    unnest(from_json(_manifest('profile.tenants') -> ('$."' || key || '"'),
        '{"quota": "BIGINT", "borrow": "BIGINT", "weight": "BIGINT"}'))
FROM json_each(_manifest('namespaces'));
