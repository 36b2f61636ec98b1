/** disturbs(fault, effect): Whether the fault of that id has an effect, such as `power`, `hearing` or `quota`. Each kind
    of fault declares its own.
*/
CREATE MACRO disturbs(fault, effect) AS coalesce(json_contains(getvariable('effects') -> fault, to_json(effect)), false);
