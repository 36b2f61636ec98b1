/** minutes(a, b): A list of the numbers of the minutes that a stretch touches, up to the end. To join stretches
    minute by minute keeps the work linear.
*/
CREATE MACRO minutes(a, b) AS range(floor(greatest(a, start_s()) / 60)::BIGINT,
    floor(least(b, end_s()) / 60)::BIGINT + 1);
