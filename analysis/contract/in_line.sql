/** in_line: A stretch in which a job was in line for admission.
  job, from_s, to_s: Which, and when. `to_s` is NULL if it lasted to the end.
*/
CREATE TABLE in_line (job VARCHAR, from_s DOUBLE, to_s DOUBLE);
