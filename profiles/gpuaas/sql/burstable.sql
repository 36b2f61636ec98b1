-- A job of the run had no pod, or one whose QoS class was not Burstable.
SELECT DISTINCT job, object ->> '$.status.qosClass' AS qos
FROM jobs j LEFT JOIN pods p USING (job) LEFT JOIN events e ON e.uid = p.uid
WHERE load IS NOT NULL AND qos IS DISTINCT FROM 'Burstable'
