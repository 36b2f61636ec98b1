/** within_s(usual): The check's option `within` in seconds, or else the usual.
*/
CREATE MACRO within_s(usual) AS coalesce(CAST(check_option('within') AS DOUBLE), usual);
