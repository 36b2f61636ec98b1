-- What one pod of a shape takes of its node. A claim for a part of a GPU is followed in `gpu_parts` instead.
CREATE VIEW _node_demands AS
FROM demands WHERE flavor = '' OR (resource = gpu() AND shape NOT IN (SELECT shape FROM shapes WHERE gpus = 0));
