SELECT * EXCLUDE (scopes), CASE len(scopes) WHEN 0 THEN 'namespace' ELSE 'scope' END AS layer, maximum AS nominal
FROM _resource_quotas;
