-- DRA's devices. The scheduler dra fills these.

/** devices: A GPU of a DRA ResourceSlice.
  node, device: Where it is, and its name there.
  gpu_uuid, model: What it is.
  numa, nvlink: Its domains.
*/
CREATE TABLE devices (node VARCHAR, device VARCHAR, gpu_uuid VARCHAR, model VARCHAR, numa BIGINT, nvlink BIGINT);

/** allocations: A DRA device while a claim had it.
  claim, job, pod: Who had it.
  node, device: Which.
  allocated_s, released_s: From when until when.
  from_rv, until_rv: The same, in the claim's versions.
*/
CREATE TABLE allocations (
    claim VARCHAR, job VARCHAR, pod VARCHAR, node VARCHAR, device VARCHAR, allocated_s DOUBLE, released_s DOUBLE,
    from_rv BIGINT, until_rv BIGINT
);
