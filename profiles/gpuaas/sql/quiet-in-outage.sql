-- Jobs that got their quota after the checks went down, and were admitted before they were back.
SELECT job, reserved_s, admitted_s
FROM reservations, faults
WHERE kind = 'admission-outage' AND reserved_s > injected_s AND admitted_s < healed_s
