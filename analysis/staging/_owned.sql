-- In a namespace that is not the run's own, its jobs' names have a prefix.
CREATE MACRO _owned(namespace, name) AS
    list_contains(getvariable('namespaces'), namespace) OR contains(name, getvariable('prefix'));
