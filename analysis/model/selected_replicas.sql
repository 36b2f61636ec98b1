/** selected_replicas: A row of `replicas` that the check's options select.
  replicas.*
*/
CREATE VIEW selected_replicas AS FROM replicas WHERE selects('service', service) AND in_time(from_s, to_s);
