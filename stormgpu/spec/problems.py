"""Collects mistakes in input, so that a user sees all of them in one go."""

import difflib
from collections.abc import Iterable

from stormgpu.errors import InputError

_SHOWN = 50


class Problems:
    def __init__(self) -> None:
        # A dict keeps order and drops repeats, which a YAML alias would otherwise multiply.
        self._lines: dict[str, None] = {}

    def add(self, where: str, message: str) -> None:
        self._lines[f"{where}: {message}"] = None
        if len(self._lines) >= _SHOWN:
            raise self._error(f"stopped after {_SHOWN} mistakes")

    def raise_any(self) -> None:
        if self._lines:
            raise self._error(f"{len(self._lines)} mistakes")

    def _error(self, heading: str) -> InputError:
        if len(self._lines) == 1:
            return InputError(*self._lines)
        return InputError("\n  ".join([f"{heading}:", *list(self._lines)[:_SHOWN]]))


def quote(text: str) -> str:
    """A user's text, short and free of control characters."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    by_folded = {candidate.lower(): candidate for candidate in known}
    close = difflib.get_close_matches(name[:100].lower(), by_folded, n=1, cutoff=cutoff)
    return by_folded[close[0]] if close else None


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among `known`, with the nearest one or else the choices."""
    names = list(known)
    if close := nearest(name, names):
        remedy = f"did you mean {close!r}?"
    elif names:
        remedy = "choose from " + ", ".join(names[:24]) + (", ..." if len(names) > 24 else "")
    else:
        remedy = "there are none"
    return f"unknown {what} {quote(name)}; {remedy}"
