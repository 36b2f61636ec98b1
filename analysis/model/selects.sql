/** selects(name, value): Whether that option is absent, or has that value.
*/
CREATE MACRO selects(name, value) AS check_option(name) IS NULL OR check_option(name) IS NOT DISTINCT FROM value;
