-- The job of each of them, for joining.
CREATE VIEW _theirs AS SELECT uid, job AS their_job, uid = root_uid AS is_root FROM _members;
