/** untolerated(taints, tolerations): Those of a list of taints that a list of tolerations does not allow.
*/
CREATE MACRO untolerated(taints, tolerations) AS [
    taint FOR taint IN taints IF coalesce(len([
        x FOR x IN tolerations
        IF coalesce(nullif(x.key, ''), taint.key) = taint.key
            AND coalesce(nullif(x.effect, ''), taint.effect) = taint.effect
            AND (x.operator = 'Exists' OR coalesce(x.value, '') = coalesce(taint.value, ''))
    ]), 0) = 0
];
