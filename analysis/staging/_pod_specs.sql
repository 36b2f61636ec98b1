-- Each spec that some pod has had.
CREATE TABLE _pod_specs AS
SELECT namespace, spec_id, _shape(namespace, spec) AS shape, spec
FROM (
    SELECT namespace, hash(spec) AS spec_id, _pod_spec(any_value(spec)) AS spec FROM _pod_events
    WHERE spec IS NOT NULL
    GROUP BY namespace, spec_id
);
