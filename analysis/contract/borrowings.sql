/** borrowings: A stretch in which a queue held more of something than it is owed, so that others could reclaim it.
  queue, from_s, to_s: Which, and when.
*/
CREATE TABLE borrowings (queue VARCHAR, from_s DOUBLE, to_s DOUBLE);
