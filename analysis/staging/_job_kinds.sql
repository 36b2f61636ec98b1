-- Each kind of job that an operator runs, with the JSON paths at which its objects say things.
CREATE VIEW _job_kinds AS
SELECT unnest(from_json(getvariable('job_kinds'), '[{"api_group": "VARCHAR", "kind": "VARCHAR",
    "pod_sets": [{"each": "VARCHAR", "templates": ["VARCHAR"], "name": "VARCHAR", "named_by": "VARCHAR",
        "counts": ["VARCHAR"], "less": "BIGINT"}],
    "successes": ["VARCHAR"], "failures": ["VARCHAR"], "state": "VARCHAR", "suspend": "VARCHAR", "restarts": "VARCHAR",
    "operators": ["VARCHAR"], "endless": "BOOLEAN", "pods_first": "BOOLEAN"}]'), max_depth := 2);
