/*
question: How many GPU-hours did each tenant hold, and what is that at a price?
parameters: {price: 2.0}
*/
SELECT tenant, jobs, gpu_hours, gpu_hours * getvariable('price') AS cost,
    100 * gpu_hours / nullif(sum(gpu_hours) OVER (), 0) AS percent, peak_gpus
FROM tenant_usage
ORDER BY gpu_hours DESC, tenant;
