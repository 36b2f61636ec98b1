/** limits: What a quota or queue allows of a resource, during one version of it.
  quota: The object, as kind and name.
  layer: `namespace` for a ResourceQuota, `scope` for one that binds only some pods, or `queue`.
  account, tenant: The namespace or queue, and whose that is.
  resource, flavor: Of what. `flavor` is a ResourceFlavor, a device class, or empty.
  from_s, to_s, from_rv: The stretch. `to_s` is NULL if it lasted to the end.
  maximum: The most that may be held, with borrowing. NULL is no limit of its own.
  nominal: The part that need not be borrowed.
  used: What the scheduler reported as charged.
*/
CREATE TABLE limits (
    quota VARCHAR, layer VARCHAR, account VARCHAR, tenant VARCHAR, resource VARCHAR, flavor VARCHAR, from_s DOUBLE,
    to_s DOUBLE, from_rv BIGINT, maximum DOUBLE, nominal DOUBLE, used DOUBLE
);
