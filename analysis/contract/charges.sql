/** charges: An amount that the scheduler's [own accounting](checks.md#what-counts-against-a-quota) holds against a
    quota.
  quota, account: As in `limits`. A claim under no quota has only an account.
  charged, job: The pod, claim or job that it is for.
  resource, flavor, quantity: The amount.
  from_s, from_rv, seen: When it began, and whether that was seen and not listed.
  until_rv, to_s: It certainly lasted until that version, and at most until that time.
  lasts_for: What it is to end with: its `pod`, its pod's `claim`, or its `job`.
  done_s: When a claim's pod ended.
*/
CREATE TABLE charges (
    quota VARCHAR, account VARCHAR, charged VARCHAR, job VARCHAR, resource VARCHAR, flavor VARCHAR, quantity DOUBLE,
    from_s DOUBLE, from_rv BIGINT, seen BOOLEAN, until_rv BIGINT, to_s DOUBLE, lasts_for VARCHAR, done_s DOUBLE
);
