/** check_option(name): One of the check's options, as text. Outside a check there are none.
*/
CREATE MACRO check_option(name) AS json_extract_string(getvariable('options'), '$.' || name);
