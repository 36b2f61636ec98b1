/** ended(): How the run [ended](runs.md#how-a-run-ends).
*/
CREATE MACRO ended() AS getvariable('ended');
