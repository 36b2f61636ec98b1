SELECT 'ClusterQueue ' || queue AS quota, queue AS account, job AS charged, job, resource, flavor, quantity, from_s,
    from_rv, NOT listed AS seen, until_rv, to_s, 'job' AS lasts_for
FROM _kueue_holdings;
