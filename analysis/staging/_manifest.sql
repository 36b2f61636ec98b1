-- A part of manifest.json.
CREATE MACRO _manifest(path) AS json_extract(getvariable('manifest'), '$.' || path);
