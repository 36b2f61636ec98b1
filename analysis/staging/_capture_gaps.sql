CREATE VIEW _capture_gaps AS
FROM _stored_gaps WHERE to_s > getvariable('start_s') OR getvariable('start_s') = 0;
