-- Pods that ask for the same have one shape. A claim's template is found in the pod's namespace.
CREATE MACRO _shape(namespace, spec) AS hash(CASE WHEN len(spec.resourceClaims) > 0 THEN namespace END, spec::JSON);
