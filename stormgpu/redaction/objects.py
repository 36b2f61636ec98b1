"""Objects of a cluster, cut down to their allowed fields."""

import functools
from collections.abc import Callable
from types import GenericAlias
from typing import Any

import msgspec
from msgspec import UNSET, Raw, UnsetType

from stormgpu.redaction import messages
from stormgpu.redaction.fields import ANY_KIND, Fields, kinds

# What decides how much of a message stays.
_TEXTS = ("name", "type", "reason", "message")
# Of an object's metadata, what a watch reads.
_IDENTITY = ("name", "namespace", "uid", "resourceVersion")


class Allowed(bytes):
    """An object that has been cut down already."""

    __slots__ = ()


def _trim_message(part: Any) -> None:
    if not isinstance(message := part.message, str):
        return
    if hasattr(part, "involvedObject"):
        part.message = messages.of_event(getattr(part.involvedObject, "kind", ""), part.reason, message) or UNSET
    elif hasattr(part, "type"):
        part.message = messages.of_condition(part.type, part.reason, message) or UNSET
    else:
        part.message = messages.of_admission_check(part.name or "", message) or UNSET


def _struct(fields: Fields) -> Any:
    """Decoding skips whatever a struct has no field for."""
    texts = _TEXTS if "message" in fields.plain else _IDENTITY if "finalizers" in fields.plain else ("kind",)
    types: dict[str, Any] = {name: str | None | UnsetType if name in texts else Raw for name in fields.plain}
    for name, nested in fields.nested.items():
        inner = _struct(nested)
        types[name] = inner | GenericAlias(list, inner) | None | UnsetType
    names = {name: name if name.isidentifier() else f"field_{index}" for index, name in enumerate(types)}
    return msgspec.defstruct(
        "Kept",
        [(names[name], each, msgspec.field(default=UNSET, name=name)) for name, each in types.items()],
        namespace={"__post_init__": _trim_message} if "message" in types else {},
        gc=False,
    )


@functools.cache
def allowed_struct(kind: str) -> Any:
    """Of a kind that has no list, only the metadata."""
    return _struct(kinds().get(kind, ANY_KIND))


@functools.cache
def _decoder(kind: str) -> Callable[[bytes | str], object]:
    return msgspec.json.Decoder(allowed_struct(kind)).decode


def allowed_part(kind: str, whole: bytes | str) -> bytes:
    return msgspec.json.encode(_decoder(kind)(whole))
