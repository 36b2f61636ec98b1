CREATE MACRO _users(processes) AS [each.pod_uid FOR each IN processes IF each.pod_uid IS NOT NULL];
