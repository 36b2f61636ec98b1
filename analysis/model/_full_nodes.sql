-- The slices of waits in which the nodes had no room for the job.
CREATE TABLE _full_nodes AS
WITH domains AS (
    SELECT ask, sum(free * open::INT) AS free, sum(empty * open::INT) AS empty, sum(mended * allowed::INT) AS mended,
        sum(whole * allowed::INT) AS whole, sum(whole) AS anywhere, sum(free * (open OR NOT allowed)::INT) AS unbarred
    FROM _node_rooms
    GROUP BY ask, domain
),
rooms AS (SELECT ask, max(COLUMNS(* EXCLUDE (ask))) FROM domains GROUP BY ask),
culprits AS (
    SELECT ask, arg_max(hit, (mended - free * open::INT, whole)) FILTER (allowed) AS hit,
        arg_max({bar: bar, node: node}, (free, whole, node)) FILTER (NOT allowed) AS barred
    FROM _node_rooms
    GROUP BY ask
),
scarcest AS (
    SELECT ask, min(pods) AS spare, arg_min(resource, (pods, resource <> gpu())) AS scarcest,
        min(pods) FILTER (resource = gpu()) AS spare_gpus
    FROM (
        SELECT ask, s.resource, sum(s.pods) AS pods FROM (SELECT ask, unnest(spare) AS s FROM _node_rooms WHERE open)
        GROUP BY ALL
    )
    GROUP BY ask
),
judged AS (
    SELECT *, CASE
        WHEN coalesce(empty, 0) >= gang THEN CASE WHEN exceeds(pods, spare) THEN 'capacity' ELSE 'fragmentation' END
        WHEN whole >= gang THEN 'fault'
        WHEN anywhere >= gang THEN 'taint or selector'
        ELSE 'capacity'
    END AS cause
    FROM _node_asks LEFT JOIN rooms USING (ask) LEFT JOIN culprits USING (ask) LEFT JOIN scarcest USING (ask)
    WHERE coalesce(free, 0) < pods
)
SELECT id, ask, cause, coalesce(empty, 0) < gang AS hopeless,
    CASE WHEN NOT hopeless THEN CASE WHEN exceeds(pods, spare_gpus) THEN gpu() ELSE scarcest END END AS resource,
    CASE WHEN cause = 'fault' OR mended >= pods THEN hit END AS hit, (mended - free) // pods AS lost_places,
    CASE
        WHEN cause = 'fault' THEN 'the nodes that were left could not hold it'
        WHEN cause = 'taint or selector'
            THEN barred.bar || ' kept it off nodes that could hold it, such as ' || barred.node
        WHEN hopeless THEN 'the nodes could not hold it even if they were empty'
        WHEN unbarred >= pods THEN barred.node || ' had room, but ' || barred.bar || ' kept it off'
    END AS detail
FROM judged
QUALIFY row_number() OVER (PARTITION BY id ORDER BY hopeless DESC, cause, ask) = 1;
