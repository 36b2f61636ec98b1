-- Each queue with itself and with all that it is under, at the end.
CREATE VIEW _kai_tree AS SELECT DISTINCT queue, account FROM _kai_lineage WHERE left_s IS NULL;
