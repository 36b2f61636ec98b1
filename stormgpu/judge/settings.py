"""What two runs can be set up to differ in."""

from collections.abc import Iterator
from typing import Any

import msgspec

from stormgpu.judge.database import Database

Difference = tuple[str | None, str | None]


def settings(db: Database) -> dict[str, str]:
    """Flat, by dotted key. What differs from run to run by nature is left out."""
    manifest = db.manifest
    profile = msgspec.to_builtins(manifest.profile)
    for key in ("origins", "written", "repeat", "description", "name"):
        del profile[key]
    where = {"context": manifest.cluster.site if manifest.cluster else None, "stormgpu": manifest.stormgpu}
    sections = profile.pop("sections")
    return dict(_flat(profile | sections | msgspec.to_builtins(where | {"components": manifest.components}), ""))


def _name(item: Any) -> str:
    if not isinstance(item, dict):
        return ""
    if isinstance(metadata := item.get("metadata"), dict):
        return "/".join(
            str(each) for each in (item.get("kind"), metadata.get("namespace"), metadata.get("name")) if each
        )
    return str(item.get("name") or item.get("kind") or item.get("pool") or "")


def _flat(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """An item of a list goes by its name, so that one more item changes no other's key."""
    if isinstance(value, list | tuple) and any(isinstance(each, dict) for each in value):
        names = list(map(_name, value))
        apart = all(names) and len(set(names)) == len(names)
        # The order of flavors is a setting.
        if apart and names[1:] and path.startswith("manifests."):
            yield path, ", ".join(names)
        value = dict(zip(names if apart else range(len(value)), value, strict=True))
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, f"{path}.{key}" if path else str(key))
    elif not path.endswith(".notes") and value not in (None, [], ()):
        yield path, value if isinstance(value, str) else msgspec.json.encode(value).decode()


def differences(before: dict[str, str], after: dict[str, str]) -> dict[str, Difference]:
    """The profile's come first. Of a program that only one side has, its version says enough."""

    def telling(key: str) -> bool:
        version = ".".join([*key.split(".")[:2], "version"])
        return not key.startswith("components.") or key == version or (version in before and version in after)

    keys = [key for key in before | after if before.get(key) != after.get(key) and telling(key)]
    keys.sort(key=lambda key: (key != "scheduler", key.startswith("components."), key))
    return {key: (before.get(key), after.get(key)) for key in keys}
