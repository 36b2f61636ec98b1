-- Whether the scheduler's conf has that action. One that names none has them all. NULL where it could not be read.
CREATE MACRO _kai_acts(action) AS CASE WHEN _manifest('components."kai-scheduler".config')::VARCHAR <> '{}' THEN
    coalesce(regexp_matches(_manifest('components."kai-scheduler".config.actions'), '\b' || action || '\b'), true)
END;
