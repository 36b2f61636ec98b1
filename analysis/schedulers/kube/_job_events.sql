FROM _batch_job_events UNION ALL BY NAME FROM _operated_job_events;
