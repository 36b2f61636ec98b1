"""The building blocks of the language. A shape both reads a value and describes itself as JSON Schema."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from stormgpu.spec.document import Value
from stormgpu.spec.problems import Problems, nearest, quote, unknown

Schema = dict[str, Any]
# What a record's keys were read as. Rules yield a key, or "" for the whole record, and what is wrong with it.
Fields = dict[str, Any]
Mistakes = Iterable[tuple[str, str]]

_FORMS: dict[type, str] = {str: "scalar", list: "sequence", dict: "mapping"}


class Invalid(Exception):
    """A value could not be read. Its mistakes are already recorded, so its siblings can still be read."""


@dataclass(frozen=True)
class Cursor:
    """A value being read, and the dotted path that leads to it."""

    value: Value
    problems: Problems
    # The names that the profile declares, by what they name. Where a kind is absent, any name will do.
    declared: Mapping[str, Collection[str]]
    path: str = ""

    @property
    def where(self) -> str:
        return f"{self.value.place}: {self.path}" if self.path else self.value.place

    def child(self, key: str, value: Value | None = None) -> "Cursor":
        step = key if key.isprintable() and len(key) <= 60 else quote(key)
        return replace(self, value=value or self.value.get(key) or self.value, path=f"{self.path}.{step}".strip("."))

    def mistake(self, message: str) -> Invalid:
        self.problems.add(self.where, message)
        return Invalid()

    def expected(self, wanted: str) -> Invalid:
        data = self.value.data
        forms = {list: "a list", dict: "a mapping", type(None): "nothing"}
        return self.mistake(f"expected {wanted}, got {quote(data) if isinstance(data, str) else forms[type(data)]}")


class Shape(Protocol):
    def read(self, at: Cursor) -> Any: ...
    def schema(self) -> Schema: ...


def _read_all(parts: Iterable[tuple[Shape, Cursor]]) -> list[Any]:
    results, failed = [], False
    for shape, at in parts:
        try:
            results.append(shape.read(at))
        except Invalid:
            failed = True
    if failed:
        raise Invalid
    return results


@dataclass(frozen=True)
class Scalar:
    wanted: str
    parse: Callable[[str], Any]
    json: Schema
    may_be_empty: bool = False

    def read(self, at: Cursor) -> Any:
        if at.value.data is None and self.may_be_empty:
            return self.parse("")
        if not isinstance(at.value.data, str):
            raise at.expected(self.wanted)
        try:
            return self.parse(at.value.data.strip())
        except ValueError as error:
            raise at.mistake(str(error)) from None

    def schema(self) -> Schema:
        return self.json


@dataclass(frozen=True)
class Then:
    """`shape`, with its result passed through `convert`, which may raise ValueError."""

    shape: Shape
    convert: Callable[[Any, Cursor], Any]

    def read(self, at: Cursor) -> Any:
        result = self.shape.read(at)
        try:
            return self.convert(result, at)
        except ValueError as error:
            raise at.mistake(str(error)) from None

    def schema(self) -> Schema:
        return self.shape.schema()


@dataclass(frozen=True)
class ListOf:
    item: Shape
    may_be_empty: bool = False

    def read(self, at: Cursor) -> list[Any]:
        items = [] if at.value.data is None else at.value.data
        if not isinstance(items, list):
            raise at.expected("a list, each item starting with '- '")
        if not items and not self.may_be_empty:
            raise at.mistake("needs at least one item")
        return _read_all((self.item, at.child(str(index), item)) for index, item in enumerate(items))

    def schema(self) -> Schema:
        size = {"type": ["array", "null"]} if self.may_be_empty else {"type": "array", "minItems": 1}
        return {**size, "items": self.item.schema()}


def _entries(at: Cursor) -> dict[str, Value]:
    if not isinstance(at.value.data, dict | None):
        raise at.expected("a mapping of `key: value`")
    return at.value.data or {}


@dataclass(frozen=True)
class MapOf:
    """A mapping whose keys the user chooses."""

    key: Shape
    value: Shape

    def read(self, at: Cursor) -> dict[Any, Any]:
        entries = _entries(at)
        parts = _read_all(
            part
            for key, value in entries.items()
            for part in ((self.key, at.child(key, replace(value, data=key))), (self.value, at.child(key)))
        )
        result = {}
        for written, key, value in zip(entries, parts[::2], parts[1::2], strict=True):
            if key in result:
                raise at.child(written).mistake("means the same as an earlier key; keep one")
            result[key] = value
        return result

    def schema(self) -> Schema:
        return {"type": ["object", "null"], "additionalProperties": self.value.schema()}


@dataclass(frozen=True)
class Key:
    shape: Shape
    doc: str
    # The argument of the record's `build`, where it differs from the key.
    argument: str | None = None
    required: bool = False


@dataclass(frozen=True)
class Record:
    """A mapping with fixed keys."""

    build: Callable[..., Any]
    keys: Mapping[str, Key]
    rules: Callable[[Fields], Mistakes] = lambda _: ()
    # Keys that users have reason to try, each with why it is refused.
    refused: Mapping[str, str] = field(default_factory=dict)

    def read(self, at: Cursor) -> Any:
        entries = _entries(at)
        strangers = [key for key in entries if key not in self.keys]
        for key in strangers:
            at.child(key).mistake(self.refused.get(key) or self._unknown_key(key, entries[key]))
        meant = {nearest(key, self.keys) for key in strangers}
        missing = [name for name, key in self.keys.items() if key.required and name not in entries]
        for name in missing:
            if name not in meant:
                at.mistake(f"`{name}` is missing. {self.keys[name].doc}")
        known = [key for key in entries if key in self.keys]
        fields = dict(zip(known, _read_all((self.keys[key].shape, at.child(key)) for key in known), strict=True))
        # Rules would only repeat, less clearly, that a key is misspelt or missing.
        if strangers or missing:
            raise Invalid
        if broken := [at.child(key).mistake(message) for key, message in self.rules(fields)]:
            raise broken[0]
        return self.build(**{self.keys[key].argument or key: value for key, value in fields.items()})

    def _unknown_key(self, key: str, value: Value) -> str:
        if value.data is None and key[:1].isdigit():
            return "a comma split a number here; write it with a point for decimals and no commas"
        if value.data is None and ":" in key:
            return "put a space after the colon"
        return unknown("key", key, self.keys)

    def schema(self) -> Schema:
        required = [name for name, key in self.keys.items() if key.required]
        return {
            **({"type": "object", "required": required} if required else {"type": ["object", "null"]}),
            "properties": {name: {"description": key.doc, **key.shape.schema()} for name, key in self.keys.items()},
            "additionalProperties": False,
        }


@dataclass(frozen=True)
class OneKey:
    """A mapping with a single key, which says how to read its value."""

    what: str
    choices: Mapping[str, Shape]

    def read(self, at: Cursor) -> Any:
        entries = _entries(at)
        if len(entries) != 1:
            found = ", ".join(map(quote, entries)) or "none"
            raise at.mistake(f"expected exactly one {self.what}, with its settings nested under it; found {found}")
        (key,) = entries
        if key not in self.choices:
            raise at.mistake(unknown(self.what, key, self.choices))
        return self.choices[key].read(at.child(key))

    def schema(self) -> Schema:
        return {
            "type": "object",
            "minProperties": 1,
            "maxProperties": 1,
            "properties": {name: shape.schema() for name, shape in self.choices.items()},
            "additionalProperties": False,
        }


class Either:
    """A value with several forms. One that fits none goes to the first, which words the mistake."""

    def __init__(self, **forms: Shape) -> None:
        """`forms` are any of `scalar`, `sequence` and `mapping`."""
        self._forms = forms

    def read(self, at: Cursor) -> Any:
        form = _FORMS.get(type(at.value.data), "")
        return self._forms.get(form, next(iter(self._forms.values()))).read(at)

    def schema(self) -> Schema:
        return {"anyOf": [shape.schema() for shape in self._forms.values()]}
