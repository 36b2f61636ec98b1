/** new_charges: A charge as it was made, against the limit that bound it.
  tenant, account, charged, job, resource, flavor, quantity: As in `charges`.
  t_s, rv: When.
  limited_by: The quota, queue or cohort whose limit it is.
  total, maximum: What that then held, and the most that it allowed around that time. NULL where no limit was near.
  in_gap: The capture has a gap that leaves the total or the limit uncertain.
*/
CREATE TABLE new_charges (
    tenant VARCHAR, account VARCHAR, t_s DOUBLE, rv BIGINT, charged VARCHAR, job VARCHAR, limited_by VARCHAR,
    resource VARCHAR, flavor VARCHAR, quantity DOUBLE, total DOUBLE, maximum DOUBLE, in_gap BOOLEAN
);
