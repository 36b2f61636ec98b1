/** events: A watch event, or an object of a list.
  t_s: When it was heard.
  kind, namespace, name, uid: The object's.
  type: ADDED, MODIFIED or DELETED.
  resource_version: Orders the events of one kind.
  listed: It came from a list, so it tells a state and not when that began.
  object: The object, as JSON.
  api_group: The group of its kind, such as `batch`. It is empty for the core group.
*/
CREATE VIEW events AS
SELECT t_s, kind, type, namespace, name, uid, TRY_CAST(resource_version AS BIGINT) AS resource_version, listed,
    CAST(object AS JSON) AS object, api_group
FROM _capture_events;
