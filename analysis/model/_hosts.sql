-- An exporter that is not told its node's name gives its own pod's.
CREATE VIEW _hosts AS
SELECT pod, any_value(node) AS node FROM pods WHERE pod NOT IN (SELECT node FROM nodes) GROUP BY pod;
