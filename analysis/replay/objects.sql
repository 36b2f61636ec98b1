-- The objects that say who may have what, each as it first stood in the window.
SELECT kind, api_group, namespace, name, arg_min(object, t_s) ->> '$.spec' AS spec
FROM _capture_events
WHERE list_contains(getvariable('policy_kinds'), kind) AND t_s <= getvariable('until_s')
GROUP BY kind, api_group, namespace, name
ORDER BY kind, namespace, name;
