/** timer(name): One of the manifest's timers, in seconds, such as `leader_lease`. NULL if the run has no such timer.
*/
CREATE MACRO timer(name) AS getvariable('timers')[name];
