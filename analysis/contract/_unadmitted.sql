-- A stretch in which an unplanned job wanted to be admitted, whether in line, backing off or waiting for a check.
CREATE TABLE _unadmitted (job VARCHAR, from_s DOUBLE, to_s DOUBLE);
