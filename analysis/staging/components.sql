/** components: A program of the control plane.
  component, version, replicas: Which, and how many.
  config: Its configuration file as JSON, where the run could read it.
*/
CREATE VIEW components AS
SELECT key AS component, value ->> 'version' AS version, (value ->> 'replicas')::BIGINT AS replicas,
    nullif(value ->> 'config', '{}') AS config
FROM json_each(_manifest('components'));
