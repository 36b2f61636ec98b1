/** is_named(): Whether the check was asked for by name.
*/
CREATE MACRO is_named() AS getvariable('named');
