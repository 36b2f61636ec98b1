/** gpu(): The name of the resource that `gpus` counts.
*/
CREATE MACRO gpu() AS 'nvidia.com/gpu';
