/** staleness_s(source): How old a GPU's reading may be. dcgm-exporter repeats one until it next collects, by default
    for 30 s.
*/
CREATE MACRO staleness_s(source) AS CASE source
    WHEN 'dcgm' THEN coalesce(CAST(json_extract_string(getvariable('options'), '$.dcgm_interval') AS DOUBLE), 30) ELSE 0
END;
