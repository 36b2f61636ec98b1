SELECT * EXCLUDE (queue, stopped_s, protected, always_protected) FROM _kai_charges WHERE account = queue;
