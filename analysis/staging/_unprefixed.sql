-- The profile's name for one of the run's objects.
CREATE MACRO _unprefixed(name) AS regexp_replace(name, '^storm-[^-]+-', '');
