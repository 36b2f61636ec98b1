-- The API server writes 1000 as 1k.
CREATE MACRO _quantity(text) AS TRY_CAST(regexp_replace(text, getvariable('quantity_suffix'), '') AS DOUBLE)
    * getvariable('quantity_factors')[regexp_extract(text, getvariable('quantity_suffix'))];
