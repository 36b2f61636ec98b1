-- Jobs that hold a reservation, although no GPUs are left for them.
-- may be empty: reservations
SELECT job, reserved_s
FROM reservations JOIN jobs USING (job)
WHERE load = 'regular' AND released_s IS NULL AND state = 'pending'
