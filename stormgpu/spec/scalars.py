"""The shapes of single values: quantities, words, names and paths."""

import functools
from pathlib import Path

from stormgpu.spec import units
from stormgpu.spec.names import NameRule
from stormgpu.spec.problems import unknown
from stormgpu.spec.shapes import Cursor, Either, ListOf, Scalar, Schema, Shape, Then


def _measure(pattern: str, **bare_number: float) -> Schema:
    # `pattern` constrains only strings and the bounds only numbers, so one schema covers both spellings.
    return {"type": ["string", "number"], "pattern": pattern, "minimum": 0, **bare_number}


TEXT = Scalar("text", str, {"type": ["string", "number", "boolean"]})
BOOLEAN = Scalar("true or false", units.boolean, {"type": "boolean"})
NUMBER = Scalar("a number", units.number, {"type": "number"})
DURATION = Scalar("a duration such as 10s", units.duration, _measure("^[0-9.].*[A-Za-z]$", maximum=0))
LIFETIME = Scalar("a duration or forever", units.lifetime, _measure("^([0-9.].*[A-Za-z]|forever)$", maximum=0))
RATE = Scalar("a rate such as 25/s", units.rate, {"type": "string", "pattern": "^[0-9.].*/ *[A-Za-z]+$"})
SHARE = Scalar("a share such as 90%", units.share, _measure("^[0-9.]+ *%?$", maximum=1))
CPU = Scalar("cores such as 4 or 500m", units.cpu_milli, _measure("^[0-9.]+ *m?$"))
MEMORY = Scalar("a size such as 16Gi", units.memory_bytes, _measure("^[0-9.].*[A-Za-z]$", maximum=0))


def whole(low: int, high: int) -> Scalar:
    parse = functools.partial(units.whole, low=low, high=high)
    return Scalar("a whole number", parse, {"type": "integer", "minimum": low, "maximum": high})


def at_least(shape: Shape, low: float, spelt: str) -> Shape:
    def check(value: float, _: Cursor) -> float:
        if value < low:
            raise ValueError(f"must be at least {spelt}")
        return value

    return Then(shape, check)


def _whole_seconds(seconds: float, _: Cursor) -> int:
    if seconds != int(seconds):
        raise ValueError("Kubernetes counts this in whole seconds")
    return int(seconds)


INTERVAL = at_least(DURATION, 0.001, "1ms")
WHOLE_SECONDS = Then(DURATION, _whole_seconds)


def word(what: str, *choices: str) -> Scalar:
    """One of `choices`, in any letter case."""
    by_folded = {choice.lower(): choice for choice in choices}

    def parse(text: str) -> str:
        if text.lower() not in by_folded:
            raise ValueError(unknown(what, text, choices))
        return by_folded[text.lower()]

    return Scalar(" or ".join(choices), parse, {"enum": list(choices)})


def name(rule: NameRule) -> Scalar:
    pattern = f"^{rule.pattern}$" + "|[^ -~]" * rule.any_script
    json = {"type": ["string", "integer"], "pattern": pattern, "maxLength": rule.max_length}
    return Scalar(f"a {rule.what} name", rule.check, json)


def reference(rule: NameRule) -> Shape:
    """A name that the profile declares elsewhere."""

    def check(text: str, at: Cursor) -> str:
        known = at.declared.get(rule.what)
        if known is not None and rule.spelt(text) not in map(rule.spelt, known):
            raise ValueError(unknown(rule.what, text, known))
        return rule.check(text)

    return Then(Scalar(f"a {rule.what} name", str, name(rule).json), check)


def one_or_more(shape: Shape) -> Shape:
    return Either(
        scalar=Then(shape, lambda item, _: [item]),
        sequence=Then(ListOf(shape), lambda items, _: list(dict.fromkeys(items))),
    )


def _existing_path(text: str, at: Cursor) -> str:
    try:
        path = (at.value.source.folder / Path(text).expanduser()).resolve()
        path.stat()
    except (OSError, RuntimeError) as error:
        reason = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)
        raise ValueError(f"{reason} (relative paths start from {at.value.source.folder})") from None
    return str(path)


class _Command:
    """Words are kept as they are written, spaces and all."""

    def read(self, at: Cursor) -> list[str]:
        words = at.value.data
        if not isinstance(words, list) or not words or not all(isinstance(each.data, str) for each in words):
            raise at.expected("a list of a program and its arguments, such as [sleep, '5']; no shell reads it")
        if any("\0" in str(each.data) for each in words):
            raise at.mistake("an argument cannot hold a NUL")
        return [str(each.data) for each in words]

    def schema(self) -> Schema:
        return {"type": "array", "minItems": 1, "items": TEXT.json}


COMMAND = _Command()
PATH = Then(Scalar("a path", str, {"type": "string"}), _existing_path)
