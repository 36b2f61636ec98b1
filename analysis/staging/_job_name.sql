CREATE MACRO _job_name(namespace, name) AS CASE
    WHEN list_contains(getvariable('namespaces'), namespace) THEN name
    WHEN starts_with(name, getvariable('prefix')) THEN _unprefixed(name)
    ELSE namespace || '/' || name
END;
