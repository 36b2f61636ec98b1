/*
question: Which GPUs ran hot, were throttled or had errors?
*/
SELECT node, gpu_uuid, max(temperature_c) AS max_temperature_c, max(power_w) AS max_power_w,
    100 * avg((len(list_filter(throttle_reasons, lambda reason: reason <> 'idle')) > 0)::INT) AS percent_throttled,
    max(ecc_uncorrected) - min(ecc_uncorrected) AS new_ecc_errors,
    any_value(told) AS events
FROM gpu_samples LEFT JOIN (SELECT gpu_uuid, list(DISTINCT detail) AS told FROM gpu_events
    GROUP BY gpu_uuid) USING (gpu_uuid)
WHERE source <> 'simulated'
GROUP BY node, gpu_uuid
ORDER BY events IS NULL, new_ecc_errors DESC, percent_throttled DESC, max_temperature_c DESC, gpu_uuid;
