/** check_limit(): The check's limit.
*/
CREATE MACRO check_limit() AS CAST(getvariable('limit') AS DOUBLE);
