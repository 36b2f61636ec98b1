"""YAML to a tree whose values know where they were written.

Scalars stay text. YAML's own typing would turn version `1.30` into 1.3, `010` into 8, `1:30` into 90 and a tenant
called `no` into false; here each field decides what its text means.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from stormgpu.errors import InputError
from stormgpu.spec import limits
from stormgpu.spec.problems import Problems, quote
from stormgpu.spec.text import read_text, unfenced

_NULLS = {"", "~", "null", "Null", "NULL"}
_PLAIN_TAGS = {None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "map", "seq"))}


@dataclass(frozen=True)
class Origin:
    """A file or a command-line option, and the folder that its relative paths start from."""

    label: str
    folder: Path
    has_lines: bool = True

    def at(self, line: int) -> str:
        return f"{self.label}:{line}" if self.has_lines else self.label


@dataclass(frozen=True)
class Value:
    """Never changed in place, since an alias shares it."""

    data: "str | list[Value] | dict[str, Value] | None"
    source: Origin
    line: int = 1
    quoted: bool = False

    @property
    def place(self) -> str:
        return self.source.at(self.line)

    def get(self, key: str) -> "Value | None":
        return self.data.get(key) if isinstance(self.data, dict) else None


def read_document(path: Path, problems: Problems) -> Value:
    return parse_document(read_text(path, limits.PROFILE_BYTES), Origin(str(path), path.absolute().parent), problems)


def parse_document(text: str, source: Origin, problems: Problems) -> Value:
    documents = parse_documents(text, source, problems)
    if len(documents) > 1:
        raise InputError(f"{documents[1].place}: a second YAML document starts here; keep one in each file")
    return documents[0] if documents else Value(None, source)


def parse_documents(text: str, source: Origin, problems: Problems) -> list[Value]:
    # Text pasted from a web page is indented with no-break spaces, which YAML would take for part of a key.
    text = unfenced(text).replace("\xa0", " ")
    try:
        return _Builder(yaml.parse(text, yaml.SafeLoader), source, problems).documents()
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_message(error, source)) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{source.at(line)}: remove the control character U+{error.character:04X}") from None
    except (ValueError, OverflowError):
        raise InputError(f"{source.label}: not valid YAML: an escape or a directive is out of range") from None


def _syntax_message(error: yaml.MarkedYAMLError, source: Origin) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    if "'\\t'" in str(error.problem):
        return f"{source.at(line)}: YAML allows no tab here; use spaces"
    context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    return f"{source.at(line)}: not valid YAML: {error.problem}{context}; check indentation, brackets and quotes"


class _Builder:
    """Works from parser events, so that the limits apply before anything large or deep exists."""

    def __init__(self, events: Iterator[yaml.Event], source: Origin, problems: Problems) -> None:
        self._events = events
        self._source = source
        self._problems = problems
        self._anchors: dict[str | None, tuple[Value, int]] = {}
        self._size = 0

    def documents(self) -> list[Value]:
        found = [self._value(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)]
        return [document for document in found if document.data is not None]

    def _value(self, event: yaml.NodeEvent, depth: int) -> Value:
        line = event.start_mark.line + 1 if event.start_mark else 1
        place = self._source.at(line)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(f"{place}: alias *{event.anchor} needs a complete &{event.anchor} above it")
            value, size = self._anchors[event.anchor]
            self._grow(size, place)
            return value
        if depth > limits.NESTING:
            raise InputError(f"{place}: nested deeper than the limit of {limits.NESTING} levels")
        if (tag := getattr(event, "tag", None)) not in _PLAIN_TAGS:
            raise InputError(f"{place}: YAML tags such as {quote(str(tag))} are not supported; write the plain value")
        before = self._size
        self._grow(1, place)
        if isinstance(event, yaml.ScalarEvent):
            plain = event.implicit[0]
            value = Value(None if plain and event.value in _NULLS else event.value, self._source, line, not plain)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = Value(self._children(depth), self._source, line)
        else:
            value = Value(self._mapping(self._children(depth)), self._source, line)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _grow(self, size: int, place: str) -> None:
        self._size += size
        if self._size > limits.YAML_VALUES:
            raise InputError(f"{place}: more than the limit of {limits.YAML_VALUES:,} values, with aliases expanded")

    def _children(self, depth: int) -> list[Value]:
        children = []
        while isinstance(event := next(self._events), yaml.NodeEvent):
            children.append(self._value(event, depth + 1))
        return children

    def _mapping(self, children: list[Value]) -> dict[str, Value]:
        own: dict[str, Value] = {}
        merged: dict[str, Value] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.data, str):
                self._problems.add(key.place, "a key must be a name; put it in quotes if it is one")
            elif key.data == "<<":
                for base in value.data if isinstance(value.data, list) else [value]:
                    if isinstance(base.data, dict):
                        merged = base.data | merged
                    else:
                        self._problems.add(key.place, "`<<` merges only mappings")
            elif key.data in own:
                first = own[key.data].line
                self._problems.add(key.place, f"duplicate key {quote(key.data)}, first on line {first}; keep one")
            else:
                own[key.data] = replace(value, line=key.line)
        return merged | own
