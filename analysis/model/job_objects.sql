/** job_objects: The object that runs a job's pods, such as its Job. Of one that was made again, the last.
  job, namespace, uid: Which.
  copies, seen_s, made_s: How many objects the job had, when the first was seen, and when the last.
  pods, fewest_pods, minimum: How many pods it last wanted at once, the fewest that it ever did, and its gang's last
    minimum.
  enlarged_s: When that minimum was raised.
  completions, successes: The successes that it last needed, and those that it counted.
  counted: A list of `t_s` and `successes`, each time that it said so.
  given_up, remaining, remaining_s: Its pods that failed for good; how many are neither that nor done, and since when.
  retries, restarts: The failures that it survives, and how often it was restarted whole.
  restarted_s, suspensions: Lists of the times at which it was restarted, and seen suspended.
  resumed_s, suspended_s: When it first wanted pods, and if it was suspended at the end, when it was last seen so.
  changed_s: When it last changed its size, or was suspended or resumed.
  had_pods: It had had pods when it was first seen.
  api_group: The group of its kind.
  reuses_names, awaits_old_pods: A pod that replaces another has its name, and is made only once that one is gone.
  restarts_whole: It gives up all its pods once one is evicted.
  succeeded_s, failed_s, deleted_s: How it ended.
*/
CREATE TABLE job_objects AS
WITH versions AS (
    SELECT *, coalesce(successes, 0) + coalesce(given_up, 0) AS settled,
        hash(pods, suspended) IS DISTINCT FROM lag(hash(pods, suspended)) OVER w AS changed,
        restarts > coalesce(lag(restarts) OVER w, 0) AS restarted
    FROM (SELECT * EXCLUDE (templates) FROM _job_events)
    WINDOW w AS (PARTITION BY uid ORDER BY rv, t_s)
),
lives AS (
    SELECT uid, any_value(api_group) AS api_group, any_value(kind) AS kind, any_value(namespace) AS namespace,
        any_value(name) AS name, bool_or(reuses_names IS TRUE) AS reuses_names,
        bool_or(awaits_old_pods IS TRUE) AS awaits_old_pods, bool_and(restarts_whole IS TRUE) AS restarts_whole,
        min(rv) AS rv, min(t_s) AS made_s, max(t_s) AS last_s, arg_max(pods, rv) AS pods,
        min(least(pods, minimum)) FILTER (pods > 0) AS fewest_pods, arg_max(minimum, rv) AS minimum,
        CASE WHEN arg_max(minimum, rv) = max(minimum) AND max(minimum) > arg_min(minimum, rv)
            THEN arg_min(t_s, (-minimum, rv))
        END AS enlarged_s,
        max(completions) AS completions, coalesce(max(successes), 0) AS successes,
        list({'t_s': t_s, 'successes': successes}) FILTER (successes > 0) AS counted,
        coalesce(max(given_up), 0) AS given_up, arg_max(completions - settled, rv) AS remaining,
        arg_min(t_s, (-settled, rv)) AS remaining_s, min(retries) AS retries, coalesce(max(restarts), 0) AS restarts,
        list(t_s) FILTER (restarted) AS restarted_s, list(t_s) FILTER (suspended) AS suspensions,
        min(least(t_s, stamped_start_s)) FILTER (NOT suspended) AS resumed_s,
        CASE WHEN arg_max(suspended, rv) THEN max(t_s) END AS suspended_s, max(t_s) FILTER (changed) AS changed_s,
        arg_min(had_pods IS TRUE, rv) AS had_pods,
        min(least(t_s, CASE WHEN t_s <= start_s() THEN stamped_end_s END)) FILTER (succeeded) AS succeeded_s,
        min(t_s) FILTER (failed) AS failed_s, min(t_s) FILTER (type = 'DELETED') AS deleted_s
    FROM versions
    GROUP BY uid
)
SELECT coalesce(their_job, _job_name(namespace, name)) AS job,
    l.* EXCLUDE (kind, name, rv, last_s) REPLACE (coalesce(deleted_s, _vanished_s(l.api_group, l.kind, last_s))
        AS deleted_s),
    count(*) OVER (PARTITION BY job) AS copies, min(made_s) OVER (PARTITION BY job) AS seen_s
FROM lives l LEFT JOIN _theirs USING (uid)
WHERE is_root IS NOT FALSE
QUALIFY row_number() OVER (PARTITION BY job ORDER BY rv DESC) = 1;
