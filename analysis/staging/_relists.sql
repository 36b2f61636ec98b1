CREATE TABLE _relists AS SELECT api_group, kind, to_s FROM _capture_gaps WHERE relisted AND to_s <= end_s();
