/** is_recording(): Whether this is a recording, which has no plan.
*/
CREATE MACRO is_recording() AS getvariable('recording');
