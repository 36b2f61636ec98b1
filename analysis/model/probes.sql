/** probes: A request of an endpoint probe.
  probe: Its name.
  due_s, sent_s, done_s: When it was due, got a connection, and was answered or given up.
  latency_s: From when it was due until then.
  held_s: How much of that it waited because all the probe's connections were taken.
  status: The HTTP status, if a whole answer came.
  outcome: `ok`; a wrong `status` or `content`; `timeout`; `error`; or `unfinished`, if the run was stopped.
  message: What was wrong.
  phase: The phase in which it was due.
*/
CREATE VIEW probes AS
SELECT probe, due_s, sent_s, done_s, done_s - due_s AS latency_s, held AS held_s, status, outcome, message, phase
FROM _stored_probes p ASOF LEFT JOIN phases ON phases.from_s <= p.due_s;
