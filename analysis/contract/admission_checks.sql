/** admission_checks: An admission check during a reservation, up to its first answer.
  job, nth: The reservation.
  name: The check.
  asked_s, answered_s: When it became Pending, and stopped being.
  pending_s: The time between; with no answer, a lower bound.
  answer: Ready, Retry or Rejected.
*/
CREATE TABLE admission_checks (
    job VARCHAR, nth BIGINT, name VARCHAR, asked_s DOUBLE, answered_s DOUBLE, pending_s DOUBLE, answer VARCHAR
);
