/** promised(promise): Whether the scheduler, as configured, makes that promise.
*/
CREATE MACRO promised(promise) AS list_contains(getvariable('promises'), promise);
