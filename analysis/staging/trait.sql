/** trait(name): One of the scheduler's [traits](architecture.md#a-schedulers-folder).
*/
CREATE MACRO trait(name) AS getvariable('trait_' || name);
