-- Labels that must be there, as a selector's requirements.
CREATE MACRO _requirements(labels) AS
    coalesce([{'key': e.key, 'operator': 'In', 'values': [e.value]} FOR e IN map_entries(labels)], []);
