-- Whether the scheduler's conf names that action or plugin. NULL where the conf could not be read.
CREATE MACRO _volcano_uses(word) AS
    regexp_matches(nullif(_manifest('components."volcano-scheduler".config')::VARCHAR, '{}'), '\b' || word || '\b');
