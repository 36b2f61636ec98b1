/** unsaved_gpu_s(of_job, at_s): The work that all of a job's pods had done since its last save. It is 0 while the job
    is not whole, and NULL for one that is not in `saves`.
*/
CREATE MACRO unsaved_gpu_s(of_job, at_s) AS (
    -- Its columns get other names, so that none hides an argument.
    SELECT sum(CASE WHEN at_s BETWEEN save_from_s AND save_to_s
        THEN save_gpus * ((at_s - save_from_s) % save_every_s) ELSE 0 END)
    FROM saves v(save_job, save_gpus, save_from_s, save_to_s, save_every_s)
    WHERE save_job = of_job
);
