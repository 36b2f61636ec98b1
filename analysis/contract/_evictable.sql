-- At the end, some waiting jobs and the pods that they have the right to evict.
-- `doubt` says why the scheduler may not mean to use that right.
CREATE TABLE _evictable (jobs VARCHAR[], victims VARCHAR[], doubt VARCHAR);
