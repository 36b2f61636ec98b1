/** selected_faults: A row of `faults` that the check's options select.
  faults.*
*/
CREATE VIEW selected_faults AS FROM faults WHERE selects('fault', kind);
