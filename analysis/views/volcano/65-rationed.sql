-- proportion divides GPUs among the queues that want some, and a guarantee keeps GPUs from all other queues.
-- A user's cluster may do either.
CREATE OR REPLACE VIEW _rationed AS
SELECT tenant
FROM (SELECT DISTINCT tenant FROM quotas) q
WHERE _shared() OR (
    contains(json_extract_string(getvariable('manifest'), '$.components."volcano-scheduler".config'), '"proportion"')
    AND EXISTS (FROM jobs j WHERE j.tenant <> q.tenant AND j.state IN ('pending', 'running'))
) OR EXISTS (
    FROM _volcano_queues
    WHERE _gpus(o.spec.guarantee.resource['nvidia.com/gpu']) > 0 AND o.metadata.labels['stormgpu.io/tenant'] <> q.tenant
);
