/** requests: An attempt of ours at a request.
  verb: `create`, `watch`, `scrape`, an admission check's `answer`, a tenant's own `list`, a `demand` that we served, or
    `prepare` for what must exist before a job, such as its PodGroup.
  kind, name: The kind, and the job, tenant, service or source of metrics.
  attempt: Counted from 1.
  due_s, sent_s, done_s: When it was due, sent and answered.
  status: The HTTP status, if an answer came.
  outcome: `ok`, `refused` or `unknown`.
  message: What went wrong, or the answer that was given.
*/
CREATE TABLE requests AS FROM _stored_requests WHERE _within(done_s);
