/** statistic(samples): Of a list, the statistic that the limit is on: max, mean or a percentile by nearest rank.
*/
CREATE MACRO statistic(samples) AS CASE getvariable('stat')
    WHEN 'max' THEN list_max(samples)
    WHEN 'mean' THEN list_sum(samples) / len(samples)
    ELSE list_sort(samples)[
        greatest(1, CAST(ceil(TRY_CAST(getvariable('stat')[2:] AS DOUBLE) / 100 * len(samples) - 1e-9) AS BIGINT))]
END;
