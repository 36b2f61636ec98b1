/** writes: A write by a controller's replica, [where audited](faults.md#how-the-lab-does-it).
  received_s, done_s: When the API server got it, and answered.
  component, replica: Who wrote.
  verb, resource, namespace, name: What was written.
  status: The HTTP status.
*/
CREATE VIEW writes AS FROM _stored_writes;
