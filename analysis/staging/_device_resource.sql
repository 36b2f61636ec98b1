-- The resource that the devices of a class count as. The class itself is their flavor.
CREATE MACRO _device_resource(class) AS CASE class WHEN 'gpu.nvidia.com' THEN gpu() ELSE class END;
