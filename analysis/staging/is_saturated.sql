/** is_saturated(): Whether the lab's machine was so busy that times measure it as well as the scheduler.
*/
CREATE MACRO is_saturated() AS getvariable('saturated');
