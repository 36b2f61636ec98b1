FROM _batch_job_events;
