/** utc(t_s): The timestamp of a time.
*/
CREATE MACRO utc(t_s) AS make_timestamp(CAST((getvariable('started_at') + t_s) * 1e6 AS BIGINT));
