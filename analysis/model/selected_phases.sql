/** selected_phases: A row of `phases` that the check's options select.
  phases.*
*/
CREATE VIEW selected_phases AS FROM phases WHERE selects('phase', phase);
