/** exits: An exit of one of the lab's processes.
  t_s: When.
  component, replica: Which.
  code: Its status, or minus the signal.
*/
CREATE TABLE exits AS FROM _stored_exits;
