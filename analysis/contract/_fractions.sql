-- A pod that asks its scheduler for a share of each of some GPUs, and the scheduler's names for those that it got.
-- One that only keeps a GPU for such pods has a share of 0.
CREATE TABLE _fractions (uid VARCHAR, share DOUBLE, devices BIGINT, gpus VARCHAR[]);
