-- DRA's devices. The scheduler dra fills these.

CREATE TABLE devices (node VARCHAR, device VARCHAR, gpu_uuid VARCHAR, model VARCHAR, numa BIGINT, nvlink BIGINT);

-- A device that was allocated to a claim. `until_rv` is the first version at which it may have been free.
CREATE TABLE allocations (
    claim VARCHAR, job VARCHAR, pod VARCHAR, node VARCHAR, device VARCHAR, allocated_s DOUBLE, released_s DOUBLE,
    from_rv BIGINT, until_rv BIGINT
);
