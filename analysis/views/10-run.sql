-- The run itself. Every time in every view is in seconds from its start; a time that never came is NULL.

CREATE MACRO utc(t_s) AS make_timestamp(CAST((getvariable('started_at') + t_s) * 1e6 AS BIGINT));
CREATE MACRO _at(stamp) AS epoch(TRY_CAST(stamp AS TIMESTAMP)) - getvariable('started_at');
-- Where what is known begins: 0, except in a window, or a recording that has let go of its oldest part.
CREATE MACRO start_s() AS getvariable('start_s');
-- When observation ended. The views of jobs, pods and nodes stop here.
CREATE MACRO end_s() AS getvariable('end_s');
-- How far apart two watches may report the same moment.
CREATE MACRO skew_s() AS getvariable('watch_skew_s');
-- One of the manifest's timers, in seconds.
CREATE MACRO timer(name) AS CAST(json_extract(getvariable('manifest'), '$.timers.' || name || '.seconds') AS DOUBLE);

-- A part of the resolved profile, as JSON.
CREATE MACRO _profile(path) AS json_extract(getvariable('manifest'), '$.profile.' || path);

-- The API server writes 1000 as 1k.
CREATE MACRO _quantity(text) AS CAST(
    TRY_CAST(regexp_replace(text, '[a-zA-Z]+$', '') AS DOUBLE) * CASE regexp_extract(text, '[a-zA-Z]*$')
        WHEN 'm' THEN 1e-3 WHEN 'k' THEN 1e3 WHEN 'M' THEN 1e6 WHEN 'G' THEN 1e9
        WHEN 'Ki' THEN 2 ** 10 WHEN 'Mi' THEN 2 ** 20 WHEN 'Gi' THEN 2 ** 30 WHEN 'Ti' THEN 2 ** 40
        WHEN 'Pi' THEN 2 ** 50 WHEN 'T' THEN 1e12 WHEN 'P' THEN 1e15 ELSE 1
    END AS DOUBLE);
CREATE MACRO _gpus(text) AS CAST(_quantity(text) AS BIGINT);
CREATE MACRO _promised(promise) AS list_contains(getvariable('promises'), promise);
-- Whether jobs are admitted by a layer of their own before their pods are placed.
CREATE MACRO _queued() AS getvariable('scheduler') IN ('kueue', 'volcano');
-- The component that binds pods, and the one that creates them.
CREATE MACRO _binder()
    AS CASE getvariable('scheduler') WHEN 'volcano' THEN 'volcano-scheduler' ELSE 'kube-scheduler' END;
CREATE MACRO _creator() AS
    CASE getvariable('scheduler') WHEN 'volcano' THEN 'volcano-controller' ELSE 'controller-manager' END;
-- The profile's name for one of the run's objects.
CREATE MACRO _unprefixed(name) AS regexp_replace(name, '^storm-[^-]+-', '');
-- In a namespace that is not the run's own, its jobs' names have a prefix.
CREATE MACRO _owned(namespace, name) AS
    list_contains(getvariable('namespaces'), namespace) OR contains(name, getvariable('prefix'));
CREATE MACRO _job_name(namespace, name) AS CASE
    WHEN list_contains(getvariable('namespaces'), namespace) THEN name
    WHEN starts_with(name, getvariable('prefix')) THEN _unprefixed(name)
    ELSE namespace || '/' || name
END;
CREATE MACRO _shared() AS getvariable('cluster') <> 'null';
CREATE MACRO _recording() AS getvariable('recording');
CREATE MACRO _opaque(tenant) AS
    coalesce(list_contains(json_extract_string(getvariable('cluster'), '$.opaque[*]'), tenant), false);
-- A job that an operator has changed, so that the plan no longer describes it.
CREATE MACRO _altered(job) AS coalesce(list_contains(getvariable('altered')::VARCHAR[], job), false);
-- A run on a user's cluster answers only for its own jobs.
CREATE MACRO _judged(job) AS (NOT _shared() OR _recording() OR NOT contains(job, '/')) AND NOT _altered(job);
CREATE MACRO _condition(conditions, wanted, state) AS
    list_filter(conditions, lambda c: c.type = wanted AND c.status = state)[1];

/** runs: The run itself.
  run: Its id.
  profile, scheduler, seed: What was run.
  started_at: The UTC time of second 0.
  start_s, end_s: The time that the views cover.
  ended: How it [ended](runs.md#how-a-run-ends).
*/
CREATE VIEW runs AS
SELECT getvariable('run_id') AS run, json_extract_string(getvariable('manifest'), '$.profile.name') AS profile,
    getvariable('scheduler') AS scheduler, json_extract(getvariable('manifest'), '$.seed')::BIGINT AS seed,
    utc(0) AS started_at, start_s()::DOUBLE AS start_s, end_s()::DOUBLE AS end_s, getvariable('ended') AS ended;

/** events: A watch event, or an object of a list.
  t_s: When it was heard.
  kind, namespace, name, uid: The object's.
  type: ADDED, MODIFIED or DELETED.
  resource_version: Orders the events of one kind.
  listed: It came from a list, so it tells a state and not when that began.
  object: The object, as JSON.
*/
CREATE VIEW events AS
SELECT t_s, kind, type, namespace, name, uid, TRY_CAST(resource_version AS BIGINT) AS resource_version, listed,
    CAST(object AS JSON) AS object
FROM _capture_events;

/** requests: An attempt of ours at a request.
  verb: `create`, `watch`, `scrape`, an admission check's `answer`, a tenant's own `list`, or a `demand` that we served.
  kind, name: The kind, and the job, tenant, service or source of metrics.
  attempt: Counted from 1.
  due_s, sent_s, done_s: When it was due, sent and answered.
  status: The HTTP status, if an answer came.
  outcome: `ok`, `refused` or `unknown`.
  message: What went wrong, or the answer that was given.
*/
CREATE TABLE requests AS FROM _stored_requests WHERE _within(done_s);

/** writes: A write by a controller's replica, [where audited](faults.md#how-the-lab-does-it).
  received_s, done_s: When the API server got it, and answered.
  component, replica: Who wrote.
  verb, resource, namespace, name: What was written.
  status: The HTTP status.
*/
CREATE VIEW writes AS FROM _stored_writes;

/** exits: An exit of one of the lab's processes.
  t_s: When.
  component, replica: Which.
  code: Its status, or minus the signal.
*/
CREATE TABLE exits AS FROM _stored_exits;

/** overhead: What one of stormgpu's own processes cost, over about a second.
  source: `run`, or a shard.
  from_s, to_s: The stretch.
  cpu_s: The CPU time that it used.
  loop_lag_s: The latest that its event loop woke.
*/
CREATE VIEW overhead AS SELECT source, from_s, to_s, cpu AS cpu_s, loop_lag AS loop_lag_s FROM _stored_overhead;

/** gaps: A stretch that the capture missed.
  kind: Of which objects, `GpuSample` or `Probe`.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
  reason: Why.
*/
CREATE TABLE gaps AS
SELECT kind, from_s, to_s, reason FROM _capture_gaps WHERE from_s <= end_s()
UNION ALL
-- A capture that was not closed vouches for each kind only up to the last event of that kind.
SELECT kind, coalesce(max(t_s), 0), NULL, getvariable('unclosed')
FROM (SELECT unnest(getvariable('watched')) AS kind)
LEFT JOIN (SELECT kind, t_s FROM _capture_events WHERE getvariable('unclosed') IS NOT NULL) USING (kind)
WHERE getvariable('unclosed') IS NOT NULL
GROUP BY kind;

-- An object that a later LIST does not show was deleted during a gap.
CREATE TABLE _relists AS SELECT kind, to_s FROM _capture_gaps WHERE relisted AND to_s <= end_s();
CREATE MACRO _vanished_s(of_kind, last_seen_s) AS
    (SELECT min(r.to_s) FROM _relists r WHERE r.kind = of_kind AND r.to_s > last_seen_s);
