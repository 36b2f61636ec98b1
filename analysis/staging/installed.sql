/** installed: Something that the scheduler adds to a cluster. It is counted only if a check asks.
  item, number: What, and how many.
*/
CREATE VIEW installed AS SELECT key AS item, value::BIGINT AS number FROM json_each(_manifest('installation'));
