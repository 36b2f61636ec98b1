-- Whether a label's value, or NULL for none, meets one requirement of a selector.
CREATE MACRO _meets(requirement, label) AS coalesce(CASE requirement.operator
    WHEN 'In' THEN list_contains(requirement."values", label)
    WHEN 'NotIn' THEN list_contains(requirement."values", label) IS NOT TRUE
    WHEN 'Exists' THEN label IS NOT NULL
    WHEN 'DoesNotExist' THEN label IS NULL
    WHEN 'Gt' THEN TRY_CAST(label AS BIGINT) > TRY_CAST(requirement."values"[1] AS BIGINT)
    WHEN 'Lt' THEN TRY_CAST(label AS BIGINT) < TRY_CAST(requirement."values"[1] AS BIGINT)
END, false);
