"""Places in an object, as keys joined by dots. What a user wrote can have any shape until a server has seen it."""

from typing import Any

Json = dict[str, Any]


def at(value: Any, path: str) -> Any:
    """None where it is not there."""
    for key in filter(None, path.split(".")):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def made(value: Json, path: str) -> Json:
    """The mapping that is there, which is made if there is none."""
    for key in filter(None, path.split(".")):
        if value.get(key) is None:
            value[key] = {}
        if not isinstance(value := value[key], dict):
            raise ValueError(f"`{key}` must be a mapping")
    return value


def put(value: Json, path: str, new: object) -> None:
    above, _, key = path.rpartition(".")
    made(value, above)[key] = new


def taken(value: Json, path: str) -> Any:
    """Removes what is there."""
    above, _, key = path.rpartition(".")
    return holder.pop(key, None) if isinstance(holder := at(value, above), dict) else None


def mappings(value: Any, path: str) -> list[Json]:
    """Those of the list that is there."""
    found = at(value, path) or []
    if not (isinstance(found, list) and all(isinstance(each, dict) for each in found)):
        raise ValueError(f"`{path}` must be a list of mappings")
    return found


def count(value: Any, path: str, default: int) -> int:
    if (found := at(value, path)) is None:
        return default
    if type(found) is not int or found < 0:
        raise ValueError(f"`{path}` must be a whole number, not {str(found)[:40]!r}")
    return found
