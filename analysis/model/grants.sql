/** grants: A time that the deciding scheduler gave a job room: a reservation, or else a binding.
  job, t_s: Which, and when.
*/
CREATE VIEW grants AS
SELECT job, reserved_s AS t_s FROM reservations
UNION ALL
SELECT job, bound_s FROM pods WHERE bound_s IS NOT NULL AND NOT trait('reserves_quota');
