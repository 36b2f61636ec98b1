CREATE MACRO _at(stamp) AS epoch(TRY_CAST(stamp AS TIMESTAMP)) - getvariable('started_at');
