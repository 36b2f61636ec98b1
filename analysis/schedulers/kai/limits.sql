SELECT * EXCLUDE (parent, kept), 'queue' AS layer FROM _kai_levels WHERE tenant IS NOT NULL;
