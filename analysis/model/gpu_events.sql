/** gpu_events: Something that befell a GPU.
  t_s, node, gpu_uuid, source: When, where and who says so.
  kind: `xid`, `earlier-xid` (an exporter had it from before), `lost`, `stalled` (a driver call has hung for 2 s),
    `unreadable`, `no-xids` or `unavailable` (no driver).
  code, detail: The XID, and words.
*/
CREATE VIEW gpu_events AS FROM _stored_gpu_events WHERE _within(t_s);
