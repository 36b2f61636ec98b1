CREATE VIEW _last_stages AS
SELECT DISTINCT node AS job FROM _needs WHERE NOT starts_with(node, 'load:') AND node NOT IN (SELECT need FROM _needs);
