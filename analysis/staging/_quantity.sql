-- The API server writes 1000 as 1k.
CREATE MACRO _quantity(text) AS CAST(
    TRY_CAST(regexp_replace(text, '[a-zA-Z]+$', '') AS DOUBLE) * CASE regexp_extract(text, '[a-zA-Z]*$')
        WHEN 'm' THEN 1e-3 WHEN 'k' THEN 1e3 WHEN 'M' THEN 1e6 WHEN 'G' THEN 1e9 WHEN 'T' THEN 1e12 WHEN 'P' THEN 1e15
        WHEN 'Ki' THEN 2 ** 10 WHEN 'Mi' THEN 2 ** 20 WHEN 'Gi' THEN 2 ** 30 WHEN 'Ti' THEN 2 ** 40
        WHEN 'Pi' THEN 2 ** 50 WHEN 'Ei' THEN 2 ** 60 WHEN 'E' THEN 1e18 WHEN 'u' THEN 1e-6 WHEN 'n' THEN 1e-9 ELSE 1
    END AS DOUBLE);
