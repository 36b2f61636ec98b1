/** selected_probes: A row of `probes` that the check's options select.
  probes.*
*/
CREATE VIEW selected_probes AS
FROM probes
WHERE selects('probe', probe) AND selects('phase', phase) AND due_s >= coalesce(check_option('from')::DOUBLE, 0)
    AND due_s < coalesce(check_option('to')::DOUBLE, 'inf');
