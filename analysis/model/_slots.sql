-- How many pods that each take `quantity` of a resource fit into what is `free` of it. A share must fit into one GPU,
-- and `parts` lists what is taken of each GPU that is held in part.
CREATE MACRO _slots(resource, free, quantity, parts) AS greatest(0, CASE
    WHEN resource <> gpu() THEN floor(free / quantity + 1e-9)
    ELSE floor(floor(free + 1e-9 - coalesce(list_sum([1 - taken FOR taken IN parts]), 0))
            * CASE WHEN quantity < 1 THEN floor(1 / quantity + 1e-9) ELSE 1 / quantity END + 1e-9)
        + coalesce(list_sum([floor((1 - taken) / quantity + 1e-9) FOR taken IN parts]), 0)
END);
