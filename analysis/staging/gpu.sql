/** gpu(): The name of the resource that `gpus` counts.
*/
CREATE MACRO gpu() AS getvariable('gpu');
